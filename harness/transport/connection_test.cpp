#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <future>
#include <thread>

#include "transport/faults.h"
#include "transport/file_only.h"
#include "transport/recorder.h"
#include "transport/test_host.h"
#include "wire/test_support.h"

namespace pipespec::transport {
namespace {

using namespace std::chrono_literals;
using wire::PacketType;

class ConnectionTest : public ::testing::Test {
 protected:
  ConnectionTest() { std::filesystem::create_directory(folder); }
  ~ConnectionTest() override { std::filesystem::remove_all(folder); }

  base::FileDescriptor accept() const { return accept_from(listener).value(); }

  const std::string name = "pipespec-connection-test-" + std::to_string(::getpid());
  const std::string folder = ::testing::TempDir() + name;
  const base::FileDescriptor listener = listen_on(name).value();
  std::array<std::uint8_t, 64> room{};
};

TEST_F(ConnectionTest, TheNameIsPaddedAndErrorsSayWhy) {
  sockaddr_un address{};
  socklen_t size = sizeof(address);
  ASSERT_EQ(::getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size), 0);
  EXPECT_EQ(size, sizeof(address));
  EXPECT_EQ(std::string(&address.sun_path[1]), name);
  EXPECT_EQ(::fcntl(listener.get(), F_GETFD), FD_CLOEXEC);
  EXPECT_EQ(listen_on(name).error(), std::errc::address_in_use);
  EXPECT_EQ(connect_to(name + "-absent").error(), std::errc::connection_refused);
  EXPECT_EQ(connect_to(std::string(108, 'x')).error(), std::errc::filename_too_long);
}

TEST_F(ConnectionTest, ASocketTimesOutAndOutlivesItsHost) {
  const auto connection = socket_connections(name)().value();
  base::FileDescriptor host = accept();
  EXPECT_TRUE(timed_out(connection->read(room, 1ms)));
  host.reset();
  EXPECT_EQ(connection->read(room, 1h), 0);
  EXPECT_EQ(connection->write(room, 1h).error(), std::errc::broken_pipe);
}

TEST_F(ConnectionTest, ClosingEndsARead) {
  for (const ConnectionFactory& factory : {socket_connections(name), file_only_connections()}) {
    const auto connection = factory().value();
    auto reading = std::async(std::launch::async, [&] { return connection->read(room, Duration::max()); });
    EXPECT_TRUE(connection->close());
    EXPECT_EQ(reading.get(), 0);
  }
}

TEST_F(ConnectionTest, FaultsComeInTheOrderOfTheirCues) {
  Faults faults;
  const ConnectionFactory factory = faults.around(socket_connections(name));
  faults.cue_connect_failures(1);
  for (const Fault fault : {Fault::time_out, Fault::fail, Fault::one_byte}) faults.cue_writes(fault);
  EXPECT_FALSE(faults.wait_until_spent(0s));
  EXPECT_FALSE(factory());
  const auto connection = factory().value();
  EXPECT_TRUE(timed_out(connection->write(room, 1h)));
  EXPECT_EQ(connection->write(room, 1h).error(), std::errc::io_error);
  EXPECT_EQ(connection->write(room, 1h), 1);
  EXPECT_EQ(connection->write(room, 1h), room.size());
  faults.cue_reads(Fault::close);
  EXPECT_EQ(connection->read(room, 1h), 0);
  EXPECT_TRUE(faults.wait_until_spent(0s));
}

TEST_F(ConnectionTest, TheRecorderKeepsWhatPassedInFilesForEachConnection) {
  Faults faults;
  const ConnectionFactory factory = recorded(faults.around(socket_connections(name)), folder + "/run");
  for (const std::string file : {"/run", "/run-2"}) {
    const auto connection = factory().value();
    const base::FileDescriptor host = accept();
    faults.cue_writes(Fault::one_byte);
    EXPECT_EQ(connection->write(as_bytes("ab"), 1h), 1);
    EXPECT_EQ(send_some(host, as_bytes(file)), file.size());
    EXPECT_EQ(connection->read(room, 1h), file.size());
    EXPECT_TRUE(connection->close());
    EXPECT_EQ(test_support::read_text_file(folder + file + ".client.bin"), "a");
    EXPECT_EQ(test_support::read_text_file(folder + file + ".host.bin"), file);
  }
}

TEST_F(ConnectionTest, TheRecorderLeavesWhateverIsLeftOfEarlierRunsAlone) {
  const std::string leftovers[] = {"/run.client.bin", "/run.2.host.bin", "/run.3-2.client.bin"};
  for (const std::string& file : leftovers) std::ofstream(folder + file) << "earlier";
  std::vector<std::string> names;
  const auto note = [&](const std::string& made) { names.push_back(made.substr(folder.size())); };
  const ConnectionFactory one = recorded(socket_connections(name), folder + "/run", note);
  const ConnectionFactory other = recorded(socket_connections(name), folder + "/run", note);
  for (const ConnectionFactory& factory : {one, other, one, other}) EXPECT_TRUE(factory());
  EXPECT_THAT(names, ::testing::ElementsAre("/run.4", "/run.5", "/run.4-2", "/run.5-2"));

  std::ofstream(folder + "/run.4-3.host.bin") << "earlier";
  EXPECT_TRUE(one());
  EXPECT_EQ(names.back(), "/run.4-4");
  EXPECT_FALSE(std::filesystem::exists(folder + "/run.4-3.client.bin"));
  for (const std::string& file : leftovers) EXPECT_EQ(test_support::read_text_file(folder + file), "earlier");
}

TEST_F(ConnectionTest, ClosingWithCommandsUnreadIsNoResetToTheHost) {
  auto connection = socket_connections(name)().value();
  const base::FileDescriptor host = accept();
  EXPECT_EQ(send_some(host, room), room.size());
  EXPECT_TRUE(connection->close());
  connection.reset();
  EXPECT_EQ(receive_some(host, room), 0);
}

TEST_F(ConnectionTest, AnotherUsersHostGetsNothingUnlessItIsTrusted) {
  constexpr uid_t stranger = 12345;
  base::FileDescriptor foreign;
  // The bare system call changes the user of one thread only.
  std::jthread([&] {
    if (::syscall(SYS_setresuid, -1, stranger, -1) == 0) foreign = listen_on(name + "-foreign").value();
  }).join();
  if (!foreign) GTEST_SKIP() << "it takes root to listen as another user";
  const auto refused = socket_connections(name + "-foreign", {.uids = {stranger + 1}})();
  ASSERT_FALSE(refused);
  EXPECT_EQ(refused.error(), std::errc::permission_denied);
  EXPECT_EQ(receive_some(accept_from(foreign).value(), room), 0);
  EXPECT_FALSE(socket_connections(name + "-foreign")());
  EXPECT_TRUE(socket_connections(name + "-foreign", {.uids = {stranger}})());
  EXPECT_TRUE(socket_connections(name + "-foreign", {.everyone = true})());
}

TEST_F(ConnectionTest, TheRecorderReportsAFileThatItCannotWrite) {
  EXPECT_EQ(recorded(socket_connections(name), folder + "/absent/run")().error(), std::errc::no_such_file_or_directory);
  std::filesystem::create_symlink("/dev/full", folder + "/full.client.bin");
  const auto connection = recorded(socket_connections(name), folder + "/full")().value();
  EXPECT_EQ(connection->write(room, 1h), room.size());
  EXPECT_EQ(connection->close().error(), std::errc::no_space_on_device);
}

TEST(FileOnly, AnswersRealArmNnAndDeliversEverythingOnClose) {
  const ByteVector stream = test_support::read_recording("armnn-21.08.client.bin");
  const std::vector<wire::Frame> frames = test_support::frames_of(stream);
  ByteVector seen;
  std::ptrdiff_t captures = 0;
  FileOnlyOptions options{.period = 25ms};
  options.handlers.add_for_all([&](const wire::Frame& frame) { append(seen, frame.bytes); });
  options.handlers.add(PacketType::periodic_capture, [&](const wire::Frame&) { ++captures; });
  const auto connection = file_only_connections(options)().value();
  for (const std::uint8_t byte : stream) ASSERT_EQ(connection->write({&byte, 1}, 0s), 1);
  EXPECT_TRUE(connection->close());
  EXPECT_EQ(seen, stream);
  EXPECT_GT(captures, 0);
  EXPECT_EQ(captures, std::ranges::count(frames, PacketType::periodic_capture,
                                         [](const wire::Frame& frame) { return frame.header.type; }));

  wire::PeriodicSelection everything{25'000, {}};
  const auto directory =
      std::ranges::find(frames, PacketType::directory, [](auto& frame) { return frame.header.type; });
  const auto model = std::get<wire::Directory>(wire::PacketDecoder().decode(*directory).value());
  for (const wire::Category& category : model.categories) {
    for (const wire::Counter& counter : category.counters) {
      for (std::uint16_t uid = counter.uid; uid <= counter.max_uid; ++uid) everything.uids.push_back(uid);
    }
  }
  ByteVector expected = wire::to_bytes(wire::RawPacket{PacketType::ack, {}}, ByteOrder::little);
  append(expected, wire::to_bytes(wire::RawPacket{PacketType::activate_timeline, {}}, ByteOrder::little));
  append(expected, wire::to_bytes(everything, ByteOrder::little));
  ByteVector commands(4096);
  commands.resize(connection->read(commands, 0s).value());
  EXPECT_EQ(commands, expected);
}

TEST(TestHost, SaysWhatItWaitedFor) {
  EXPECT_THAT([] { TestHost(1ms).accept(); },
              ::testing::ThrowsMessage<std::runtime_error>(::testing::HasSubstr("to connect")));
}

}  // namespace
}  // namespace pipespec::transport
