// The client, as the rules see it.
#include <gmock/gmock.h>
#include <unistd.h>

#include <future>

#include "client/reference_peer.h"
#include "client/service.h"
#include "rules/checker.h"
#include "transport/file_only.h"
#include "transport/recorder.h"
#include "wire/packet.h"
#include "wire/test_support.h"

namespace pipespec::client {
namespace {

using namespace std::chrono_literals;
using wire::PacketType;

std::string messages_of(const std::vector<rules::Finding>& findings) {
  std::string text;
  for (const rules::Finding& finding : findings) text += std::string(finding.rule->id) + ": " + finding.message + "\n";
  return text;
}

TEST(FileOnlyProgram, WritesARecordingThatPassesAndItsHandlersSeeEveryPacket) {
  const std::string prefix = ::testing::TempDir() + "pipespec-file-only-" + std::to_string(::getpid());
  constexpr int threads = 4;
  constexpr int jobs_each = 200;
  ByteVector seen;
  std::promise<void> captured;
  std::promise<void> stopping;
  int captures = 0;
  int job_records = 0;
  transport::FileOnlyOptions file_only;
  file_only.handlers.add_for_all([&](const wire::Frame& frame) { append(seen, frame.bytes); });
  file_only.handlers.add(PacketType::timeline_messages,
                         [&](const wire::Frame& frame) { job_records += frame.bytes.size() > 100 ? 1 : 0; });
  file_only.handlers.add(PacketType::periodic_capture, [&](const wire::Frame&) {
    if (++captures != 3) return;
    captured.set_value();
    stopping.get_future().wait();  // so that everything after this is still queued at the end
  });

  Service service(reference_registry(),
                  {.connections = transport::recorded(transport::file_only_connections(file_only), prefix)});
  service.start();
  captured.get_future().wait();
  std::array<std::jthread, threads> workers;
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      ReferenceProgram program(service);
      for (int job = 0; job < jobs_each; ++job) program.run_job();
    });
  }
  for (std::jthread& worker : workers) worker.join();
  stopping.set_value();
  service.stop();

  const std::string recording = test_support::read_text_file(prefix + ".client.bin");
  for (const char* side : {".client.bin", ".host.bin"}) EXPECT_EQ(std::remove((prefix + side).c_str()), 0);
  EXPECT_FALSE(service.statistics().last_error);
  EXPECT_EQ(job_records, threads * jobs_each);
  EXPECT_TRUE(as_text(seen) == recording);
  EXPECT_EQ(messages_of(rules::check_recording(as_bytes(recording))), "");
}

TEST(ReferencePeer, BreaksNoRuleInAnyOfItsForms) {
  const auto command = [](PacketType type) { return wire::RawPacket{type, {}}; };
  const wire::Packet commands[] = {command(PacketType::directory_request),
                                   command(PacketType::ack),
                                   wire::PeriodicSelection{1, {0, 9, 9, 300, 5}},
                                   command(PacketType::activate_timeline),
                                   wire::JobSelection{0, {0, 21}},
                                   command(PacketType::deactivate_timeline),
                                   wire::PeriodicSelection{20'000, {1}},
                                   command(PacketType::activate_timeline),
                                   wire::PeriodicSelection{},
                                   command(PacketType::directory_request)};
  const Settings forms[] = {{},
                            {.order = ByteOrder::big, .thread_id_size = wire::ThreadIdSize::four},
                            {.timeline = TimelineMode::from_ack, .min_period = 10ms},
                            {.timeline = TimelineMode::unsupported, .max_data_length = 0}};
  for (const Settings& form : forms) {
    ReferencePeer peer(form);
    rules::Checker checker({});
    conversation::PeerOutput out;
    Time now = 1000s;
    const auto deliver = [&] {
      checker.on({conversation::EventKind::bytes, now, wire::Sender::client, std::exchange(out.bytes, {})});
    };
    for (int session = 0; session < 2; ++session) {
      checker.on({conversation::EventKind::connected, now});
      peer.on_connect(now, out);
      deliver();
      for (const wire::Packet& packet : commands) {
        const ByteVector bytes = wire::to_bytes(packet, form.order);
        checker.on({conversation::EventKind::bytes, now, wire::Sender::host, bytes});
        peer.on_bytes(now, bytes, out);
        deliver();
        const Time end = now + 700ms;
        while ((now = std::min(peer.wake_time(), end)) < end) {
          peer.on_wake(now, out);
          deliver();
        }
      }
      EXPECT_GT(checker.status().capture_rounds, 100);
      EXPECT_GT(checker.status().jobs, 100);
      checker.on({conversation::EventKind::hung_up, now, wire::Sender::host});
      peer.on_disconnect(now, out);
    }
    checker.on({conversation::EventKind::finished, now});
    EXPECT_EQ(messages_of(checker.findings()), "");
  }
}

}  // namespace
}  // namespace pipespec::client
