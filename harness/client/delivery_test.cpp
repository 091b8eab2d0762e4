// What a program counts and reports arrives, however short or busy the program is.
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <future>

#include "client/service.h"
#include "client/test_received.h"
#include "rules/checker.h"
#include "transport/file_only.h"
#include "transport/recorder.h"
#include "transport/test_host.h"
#include "wire/test_support.h"

namespace pipespec::client {
namespace {

using namespace std::chrono_literals;
using wire::PacketType;

constexpr std::uint16_t frames_uid = 0;

Registry decoder_registry() {
  Registry registry;
  registry.add_category("Decoder").value();
  registry.add_counter({.category = "Decoder", .name = "Frames", .description = "Frames decoded"}).value();
  return registry;
}

struct DecoderProgram {
  explicit DecoderProgram(ServiceOptions options) : service(decoder_registry(), std::move(options)) {}

  void decode(int frames) {
    for (int frame = 0; frame < frames; ++frame) report(decoder);
  }
  void decode_with_an_entity_each(int frames) {
    for (int frame = 0; frame < frames; ++frame) {
      const Profiler::Scoped entity(service, service.entity());
      service.link(wire::RelationshipType::retention, decoder, entity.guid());
      report(entity.guid());
    }
  }
  void report(wire::Guid entity) {
    service.counters().add(frames_uid);
    service.event(entity, decoded);
  }

  Service service;
  wire::Guid decoder = service.entity();
  wire::Guid decoded = service.event_class(service.label("frame decoded").value());
};

class FileOnlyRecording : public ::testing::Test {
 protected:
  FileOnlyRecording() { std::filesystem::create_directory(folder); }
  ~FileOnlyRecording() override { std::filesystem::remove_all(folder); }

  ServiceOptions options(transport::FileOnlyOptions file_only = {}) const {
    return {.connections =
                transport::recorded(transport::file_only_connections(std::move(file_only)), folder + "/run")};
  }

  void expect_whole(DecoderProgram& program, std::size_t frames) const {
    program.service.stop();
    const Statistics statistics = program.service.statistics();
    EXPECT_FALSE(statistics.last_error);
    EXPECT_EQ(statistics.dropped_records + statistics.dropped_captures, 0);
    const std::string recording = test_support::read_text_file(folder + "/run.client.bin");
    std::size_t events = 0;
    std::size_t counted = 0;
    const wire::TimelineSchema schema;
    for (const wire::Frame& frame : test_support::frames_of(as_bytes(recording))) {
      const auto count_event = [&]<class Message>(const Message&, std::uint32_t) {
        events += std::same_as<Message, wire::Event> ? 1 : 0;
      };
      if (frame.header.type == PacketType::timeline_messages)
        schema.visit(frame.body(), frame.order, count_event).value();
      if (frame.header.type == PacketType::periodic_capture)
        counted += decode_capture(wire::CaptureKind::periodic, frame.body(), frame.order).value().samples[0].value;
    }
    EXPECT_EQ(counted, frames);
    EXPECT_EQ(events, frames);
    for (const rules::Finding& finding : rules::check_recording(as_bytes(recording))) ADD_FAILURE() << finding.message;
  }

  const std::string folder = ::testing::TempDir() + "pipespec-delivery-" + std::to_string(::getpid());
};

TEST_F(FileOnlyRecording, HasAllOfThreeFrames) {
  DecoderProgram program(options());
  program.service.start();
  program.decode(3);
  expect_whole(program, 3);
}

TEST_F(FileOnlyRecording, HasAllOfATightLoop) {
  DecoderProgram program(options());
  program.service.start();
  program.decode(300'000);
  expect_whole(program, 300'000);
}

TEST_F(FileOnlyRecording, HasAllThatSeveralThreadsSqueezeThroughSmallQueues) {
  ServiceOptions tight = options();
  tight.settings.backlog = tight.ring_capacity = 1024;
  tight.patience = 0s;
  DecoderProgram program(tight);
  program.service.start();
  ASSERT_TRUE(program.service.wait_until(State::active, 30s));
  {
    std::array<std::jthread, 4> workers;
    for (std::jthread& worker : workers) worker = std::jthread([&] { program.decode_with_an_entity_each(500); });
  }
  expect_whole(program, 2000);
}

TEST_F(FileOnlyRecording, HasARecordThatIsLongerThanAPacketOrTheRing) {
  DecoderProgram program(options());
  program.service.start();
  std::vector<wire::Message> events(50'000);
  for (wire::Message& event : events) event = program.service.new_event();
  program.service.record(events);
  program.service.counters().add(frames_uid, 50'000);
  expect_whole(program, 50'000);
}

TEST_F(FileOnlyRecording, AHandlerMayReportMoreThanTheQueuesHold) {
  std::optional<DecoderProgram> program;
  std::promise<void> reported;
  transport::FileOnlyOptions file_only;
  file_only.handlers.add(PacketType::directory, [&](const wire::Frame&) {
    program->decode(40'000);
    reported.set_value();
  });
  ServiceOptions tight = options(file_only);
  tight.settings.backlog = tight.ring_capacity = 1024;
  program.emplace(tight).service.start();
  reported.get_future().wait();
  expect_whole(*program, 40'000);
}

class ActivatingHost : public ::testing::Test {
 protected:
  // As gatord does during a capture.
  Received serve(Duration delay = {}) {
    host.handshake();
    std::this_thread::sleep_for(delay);
    host.send(PacketType::activate_timeline);
    host.send(wire::PeriodicSelection{});
    host.send(wire::PeriodicSelection{1000, {frames_uid}});
    Received received;
    while (const auto packet = host.next()) received.add(*packet);
    return received;
  }

  // Such long waits that a loaded machine changes nothing.
  ServiceOptions options() const { return {.connections = host.connections(), .patience = 30s, .hold_time = 30s}; }

  transport::TestHost host;
};

TEST_F(ActivatingHost, GetsAHundredOfAHundredEventsInAHundredRuns) {
  host.listen();
  for (int run = 0; run < 100; ++run) {
    auto serving = std::async(std::launch::async, [&] { return serve(run % 10 * 1ms); });
    DecoderProgram program(options());
    program.service.start();
    run % 2 == 0 ? program.decode(100) : program.decode_with_an_entity_each(100);
    program.service.stop();
    Received received = serving.get();
    ASSERT_EQ(received.events, 100);
    ASSERT_EQ(received.sums[frames_uid], 100);
    ASSERT_EQ(received.undeclared, 0);
  }
}

TEST_F(ActivatingHost, MayAppearJustAfterTheStartAndIsToldOfWhatFoundNoRoom) {
  ServiceOptions tight = options();
  tight.settings.backlog = 64 << 10;
  DecoderProgram program(tight);
  program.service.start();
  program.decode(5000);
  auto serving = std::async(std::launch::async, [&] { return serve(); });
  ASSERT_TRUE(program.service.wait_until(State::active, 30s));
  program.service.stop();
  Received received = serving.get();
  EXPECT_GT(received.events, 500);
  EXPECT_EQ(received.events + received.dropped_records, 5000);
  EXPECT_EQ(received.dropped_records, program.service.statistics().dropped_records);
  EXPECT_EQ(received.sums[frames_uid], 5000);
}

TEST_F(ActivatingHost, IsNotWaitedForOnceItHasSaidThatItIsIdle) {
  ServiceOptions patient = options();
  patient.hold_time = 24h;
  DecoderProgram program(patient);
  program.service.start();
  program.decode(1);
  host.handshake();
  host.send(PacketType::deactivate_timeline);
  program.service.stop();
  EXPECT_FALSE(host.next());
}

TEST_F(ActivatingHost, IsNotWaitedForBeyondTheHold) {
  ServiceOptions hasty = options();
  hasty.hold_time = 20ms;
  DecoderProgram program(hasty);
  program.service.start();
  while (program.service.timeline_on()) std::this_thread::sleep_for(1ms);  // with no host at all
  host.accept();
  program.decode(1);
  host.send(PacketType::ack);
  host.wait_for<wire::Directory>();
  program.service.stop();
  EXPECT_FALSE(host.next());
}

TEST(LibraryThreads, TakeNoneOfTheProgramsSignals) {
  std::promise<bool> blocked;
  transport::FileOnlyOptions file_only;
  file_only.handlers.add(PacketType::metadata, [&](const wire::Frame&) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    blocked.set_value(sigismember(&mask, SIGTERM) == 1);
  });
  DecoderProgram program({.connections = transport::file_only_connections(file_only)});
  program.service.start();
  EXPECT_TRUE(blocked.get_future().get());
  sigset_t own;
  pthread_sigmask(SIG_BLOCK, nullptr, &own);
  EXPECT_EQ(sigismember(&own, SIGTERM), 0);
}

}  // namespace
}  // namespace pipespec::client
