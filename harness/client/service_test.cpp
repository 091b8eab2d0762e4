#include "client/service.h"

#include <gmock/gmock.h>
#include <sys/socket.h>

#include <filesystem>

#include "client/reference_program.h"
#include "client/test_received.h"
#include "client/test_start.h"
#include "transport/faults.h"

namespace pipespec::client {
namespace {

using namespace std::chrono_literals;
using transport::Fault;
using wire::PacketType;

class ServiceTest : public ::testing::Test {
 protected:
  ServiceOptions options() { return {.connections = faults.around(host.connections()), .reconnect_interval = 1ms}; }

  // A whole session, of which nothing may be left from an earlier one.
  void expect_a_fresh_session() {
    EXPECT_EQ(host.handshake(), reference_registry().directory());
    host.send(wire::PeriodicSelection{5000, {1}});
    EXPECT_EQ(host.next(), wire::Packet(wire::PeriodicSelection{5000, {1}}));
    service.counters().set(1, 42);
    while (host.wait_for<wire::Capture>().samples != std::vector<wire::Sample>{{1, 42}}) continue;
  }

  transport::TestHost host;
  transport::Faults faults;
  Service service{reference_registry(), options()};
};

class ServiceInEachState : public ServiceTest, public ::testing::WithParamInterface<State> {
 protected:
  void SetUp() override {
    start_in(GetParam(), service, host);
    ASSERT_EQ(service.state(), GetParam());
  }

  // Lets the service, if it has no link, get to where it reads.
  void let_it_read() {
    service.start();
    host.listen();
  }
};

INSTANTIATE_TEST_SUITE_P(, ServiceInEachState,
                         ::testing::Values(State::uninitialised, State::not_connected, State::waiting_for_ack,
                                           State::active));

TEST_P(ServiceInEachState, KeepsItsSessionThroughReadTimeouts) {
  faults.cue_reads(Fault::time_out, 200);
  let_it_read();
  ASSERT_TRUE(faults.wait_until_spent());
  if (GetParam() < State::waiting_for_ack) host.accept();
  host.send(GetParam() == State::active ? PacketType::directory_request : PacketType::ack);
  host.wait_for<wire::Directory>();
  EXPECT_EQ(service.statistics().sessions, 1);
}

TEST_P(ServiceInEachState, SurvivesReadErrorsAndReconnectsToANewHost) {
  faults.cue_connect_failures(3);
  faults.cue_reads(Fault::fail, 20);
  let_it_read();
  ASSERT_TRUE(faults.wait_until_spent());
  host.go_away();
  ASSERT_TRUE(service.wait_until(State::not_connected, 30s));
  EXPECT_GE(service.statistics().sessions, 20);
  expect_a_fresh_session();
}

TEST_P(ServiceInEachState, StopsAndStartsAgain) {
  service.stop();
  EXPECT_EQ(service.state(), State::uninitialised);
  host.go_away();
  start_in(State::not_connected, service, host);
  expect_a_fresh_session();
}

TEST_F(ServiceTest, SendsWholePacketsThroughShortWritesAndTimeouts) {
  for (int round = 0; round < 400; ++round) {
    faults.cue_writes(Fault::one_byte, 3);
    faults.cue_writes(Fault::time_out);
  }
  service.start();
  expect_a_fresh_session();
}

TEST_F(ServiceTest, StartsAfreshAfterEachWayThatASessionCanEnd) {
  const std::function<void()> endings[] = {
      [&] { host.hang_up(); },
      [&] { ::shutdown(host.socket().get(), SHUT_RD); },
      [&] { ::shutdown(host.socket().get(), SHUT_WR); },
      [&] { faults.cue_writes(Fault::fail); },
      [&] { faults.cue_writes(Fault::close); },
      [&] { transport::send_some(host.socket(), ByteVector(8, 0xff)).value(); },
  };
  service.start();
  for (const auto& end_it : endings) {
    expect_a_fresh_session();
    host.send(PacketType::activate_timeline);
    host.wait_for<wire::TimelineDirectory>();
    const std::uint64_t sessions = service.statistics().sessions;
    end_it();
    while (service.statistics().sessions == sessions) std::this_thread::yield();
  }
  expect_a_fresh_session();
}

TEST_F(ServiceTest, HasNoMoreThreadsOrDescriptorsAfterHundredsOfSessions) {
  const auto count_in = [](const char* folder) {
    return std::ranges::distance(std::filesystem::directory_iterator(folder));
  };
  start_in(State::active, service, host);
  const auto threads = count_in("/proc/self/task");
  const auto descriptors = count_in("/proc/self/fd");
  for (int session = 0; session < 200; ++session) host.handshake();
  EXPECT_LE(count_in("/proc/self/task"), threads + 1);  // the kernel may still list one that has just been joined
  EXPECT_EQ(count_in("/proc/self/fd"), descriptors);
}

TEST_F(ServiceTest, AnswersAHostThatHasNoMoreToSay) {
  start_in(State::active, service, host);
  host.send(PacketType::directory_request);
  ::shutdown(host.socket().get(), SHUT_WR);
  host.wait_for<wire::Directory>();
  EXPECT_FALSE(host.next());
}

TEST_F(ServiceTest, AStalledHostCostsCapturesAndRecordsButNoAnswerOrDeclarationAndIsToldSo) {
  ReferenceProgram program(service);
  start_in(State::active, service, host);
  host.send(wire::JobSelection{1, {0}});
  host.send(PacketType::activate_timeline);
  host.wait_for<wire::TimelineDirectory>();
  std::size_t jobs = 0;
  for (Statistics lost; lost.dropped_records == 0 || lost.dropped_captures == 0; lost = service.statistics(), ++jobs)
    program.run_job();
  const wire::Guid declared_late = service.entity();
  constexpr int requests = 3000;  // their answers are more than the backlog holds
  ByteVector flood;
  for (int count = 0; count < requests; ++count)
    append(flood, wire::to_bytes(wire::RawPacket{PacketType::directory_request, {}}, native_order));
  ASSERT_EQ(transport::send_some(host.socket(), flood), flood.size());

  Received received;
  while (received.directories < requests) received.add(host.next().value());
  const Statistics lost = service.statistics();
  EXPECT_TRUE(received.declared.contains(declared_late));
  EXPECT_EQ(received.captures, 2 * (jobs - lost.dropped_captures));
  EXPECT_EQ(received.events, 2 * (jobs - lost.dropped_records));
  EXPECT_EQ(received.dropped_records, lost.dropped_records);
  EXPECT_EQ(received.dropped_captures, lost.dropped_captures);
  EXPECT_EQ(received.undeclared, 0);
}

TEST_F(ServiceTest, StopsThoughTheHostNeverReads) {
  ServiceOptions hasty = options();
  hasty.patience = 10ms;
  Service other(reference_registry(), hasty);
  start_in(State::active, other, host);
  host.send(PacketType::activate_timeline);
  host.wait_for<wire::TimelineDirectory>();
  for (int count = 0; count < 50; ++count) other.label(std::string(100'000, 'x')).value();
  other.stop();
  EXPECT_EQ(other.statistics().last_error, std::errc::timed_out);
}

TEST_F(ServiceTest, SendsTenThousandCountersAndTakesTheLongestSelection) {
  Registry registry;
  registry.add_category("Many").value();
  for (int index = 0; index < 10'000; ++index)
    registry.add_counter({.category = "Many", .name = "Counter " + std::to_string(index), .description = "One"})
        .value();
  Service large(registry, options());
  large.start();
  const wire::Metadata metadata = host.accept();
  host.send(PacketType::ack);
  EXPECT_EQ(host.wait_for<wire::Directory>(), registry.directory());
  EXPECT_GE(metadata.max_data_length + wire::header_size, encoded_size(registry.directory()));

  wire::PeriodicSelection selection{1'000'000, {}};
  for (std::size_t index = 0; index < (metadata.max_data_length - 4) / 2; ++index)
    selection.uids.push_back(static_cast<std::uint16_t>(index));
  host.send(selection);
  EXPECT_EQ(host.wait_for<wire::PeriodicSelection>().uids.size(), 10'000);
  EXPECT_EQ(host.wait_for<wire::Capture>().samples.size(), 10'000);
}

TEST_F(ServiceTest, AHandlerMayUseTheProfiler) {
  constexpr PacketType own{0x08010000};
  std::optional<Service> other;
  ServiceOptions extended = options();
  extended.settings.timeline = TimelineMode::from_ack;
  extended.settings.handlers.add(own, [&](const wire::Frame& frame) { other->label(as_text(frame.body())).value(); });
  start_in(State::active, other.emplace(reference_registry(), extended), host);
  host.send(wire::RawPacket{own, {'h', 'i'}});
  EXPECT_EQ(std::get<wire::Label>(host.wait_for<wire::TimelineMessages>().messages.at(0)).text, "hi");
}

}  // namespace
}  // namespace pipespec::client
