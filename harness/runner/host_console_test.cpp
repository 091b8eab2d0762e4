#include "runner/host_console.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <condition_variable>
#include <filesystem>
#include <future>

#include "base/text_lines.h"
#include "wire/packet.h"

namespace pipespec::runner {
namespace {

using ::testing::HasSubstr;

// What the host prints, for another thread to wait on.
class Printed {
 public:
  void add(std::string_view more) {
    const std::scoped_lock lock(mutex_);
    text_ += more;
    grown_.notify_all();
  }

  bool comes_to_have(std::string_view part) {
    std::unique_lock lock(mutex_);
    return grown_.wait_for(lock, std::chrono::minutes(1), [&] { return text_.contains(part); });
  }

 private:
  std::mutex mutex_;
  std::condition_variable grown_;
  std::string text_;
};

TEST(HostConsole, GoesOnPastALimitOfTheCheckerAndDoesNotPass) {
  const std::string name = "pipespec-limit-" + std::to_string(getpid());
  const HostOptions options{.name = name,
                            .record_directory = ::testing::TempDir() + name,
                            .settings = {.timeout_scale = 100, .max_guids = 100}};
  Printed printed;
  const base::Cancellation cancellation;
  auto status = std::async(std::launch::async, [&] {
    return run_host(options, [&](std::string_view text) { printed.add(text); }, cancellation);
  });
  EXPECT_TRUE(printed.comes_to_have("listening"));

  const base::FileDescriptor socket = transport::connect_to(name).value();
  ByteVector sent;
  const auto send = [&](const wire::Packet& packet) {
    const ByteVector bytes = to_bytes(packet, native_order);
    EXPECT_EQ(transport::send_some(socket, bytes), bytes.size());
    append(sent, bytes);
  };
  wire::Metadata metadata{.max_data_length = 4096};
  for (const wire::PacketKind& kind : wire::packet_kinds) metadata.packets.push_back({kind.type});
  send(metadata);
  EXPECT_TRUE(printed.comes_to_have("connection ack"));
  send(wire::Directory{});
  send(wire::standard_timeline_directory(wire::ThreadIdSize::eight));
  wire::TimelineMessages entities;
  for (wire::Guid guid = 0; guid < 200; ++guid) entities.messages.emplace_back(wire::Entity{guid});
  send(entities);
  EXPECT_TRUE(printed.comes_to_have("no longer judged whether each is unique"));
  send(wire::TimelineMessages{.messages = {wire::Label{1000, "past the limit"}}});
  EXPECT_TRUE(printed.comes_to_have("\"past the limit\""));
  EXPECT_FALSE(base::wait_for(socket, POLLRDHUP, {}));

  cancellation.request();
  EXPECT_EQ(status.get(), report::ExitStatus::no_verdict);
  EXPECT_TRUE(printed.comes_to_have("no verdict: 1 client passed a limit"));
  EXPECT_EQ(std::filesystem::file_size(options.record_directory + "/client-1.client.bin"), sent.size());
  EXPECT_THAT(base::read_text(options.record_directory + "/client-1.transcript"), HasSubstr(" finished "));
  std::filesystem::remove_all(options.record_directory);
}

}  // namespace
}  // namespace pipespec::runner
