// Real programs with awkward but legal habits, and some that die where it is hard to see.
#include "live/live_client.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <future>

#include "process/isolation.h"
#include "process/test_support.h"

namespace pipespec::live {
namespace {

using namespace std::chrono_literals;
using conversation::Verdict;
using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::Not;

constexpr const char* ordinary_client = PIPESPEC_BINARY_DIR "/bin/pipespec-ordinary-client";
constexpr std::string_view capture_script = "set 10ms first\nexpect captures 2\nsleep 100ms\n";

// One program under test, with a directory for its files.
class Rig {
 public:
  Rig() { create_directories(directory_); }
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig() {
    client_.reset();
    remove_all(directory_);
  }

  // In `line`, the word `app` starts the test program.
  process::Command shell(std::string_view line) const {
    return {"sh", "-c", fmt::format("cd \"$1\"; app=$0; app() {{ exec \"$app\" . \"$@\"; }}; {}", line),
            ordinary_client, directory_};
  }
  LiveClient& start(std::string_view line, bool isolate = true, Duration start_timeout = 60s) {
    return client_.emplace(LiveOptions{shell(line), isolate, start_timeout}, cancellation_);
  }

  rules::Outcome run(std::string_view text = capture_script, const host::Observer& observer = {}) {
    return client_->run(script::parse_script(text).value(), observer);
  }
  std::vector<Verdict> run_side_by_side(std::size_t count, std::string_view text = capture_script,
                                        const host::Observer& observer = {}) {
    std::vector<std::future<rules::Outcome>> runs(count);
    for (auto& one : runs) one = std::async(std::launch::async, [&] { return run(text, observer); });
    std::vector<Verdict> verdicts;
    verdicts.reserve(count);
    for (auto& one : runs) verdicts.push_back(one.get().verdict);
    return verdicts;
  }
  std::string refusal(std::string_view text = "sleep 5s\n") {
    try {
      run_side_by_side(3, text);
    } catch (const process::CannotRun& error) {
      return error.what();
    }
    return "it ran";
  }

  // Holds each conversation until so many are open at once.
  static host::Observer meeting_of(std::size_t count) {
    return {
        .on_event = [count, arrived = std::make_shared<std::atomic<std::size_t>>()](const conversation::Event& event) {
          if (event.kind != conversation::EventKind::connected) return;
          ++*arrived;
          EXPECT_TRUE(process::eventually([&] { return *arrived >= count; }));
        }};
  }
  // Kills the client once the host has hung up, which no other copy sees.
  static host::Observer killer(host::Observer also = {}) {
    static thread_local pid_t client = 0;
    return {.on_event =
                [also = std::move(also)](const conversation::Event& event) {
                  if (also.on_event) also.on_event(event);
                  if (event.kind == conversation::EventKind::hung_up && client != 0)
                    kill(std::exchange(client, 0), SIGKILL);
                },
            .on_packet =
                [](wire::Sender, const wire::Frame& frame) {
                  if (frame.header.type == wire::PacketType::metadata)
                    client = static_cast<pid_t>(wire::decode_metadata(frame.body(), frame.order).value().pid);
                }};
  }

  static inline std::atomic<int> rigs_made = 0;
  std::filesystem::path directory_ = fmt::format("{}pipespec-live-{}-{}", testing::TempDir(), getpid(), ++rigs_made);
  base::Cancellation cancellation_;
  std::optional<LiveClient> client_;
};

class OrdinaryProgram : public testing::Test, protected Rig {
 protected:
  // The tests take the host's socket name, so they leave the machine's namespace.
  void SetUp() override {
    static const std::error_code refusal = process::enter_network_namespace();
    if (refusal || process::probe_isolation()) GTEST_SKIP() << "namespaces are not allowed here";
  }

  // They mostly wait, so they are tested at once.
  static void for_each_program(std::initializer_list<const char*> lines, const std::function<void(Rig&)>& test) {
    std::vector<std::future<void>> runs;
    for (const char* line : lines) {
      runs.push_back(std::async(std::launch::async, [&, line] {
        SCOPED_TRACE(line);
        Rig rig;
        rig.start(line, true, 10s);  // a copy that queues for a device waits this out
        test(rig);
      }));
    }
    for (auto& one : runs) one.get();
  }
};

TEST_F(OrdinaryProgram, CasesShareOneSocketSideBySide) {
  start("(app plain); true", false);
  EXPECT_THAT(run_side_by_side(4, capture_script, meeting_of(4)), Each(Verdict::pass));
}

TEST_F(OrdinaryProgram, AClientThatWeDidNotStartIsNotJudged) {
  start("until [ -e connected ]; do sleep 0.01; done; sleep 0.1", false);
  const process::Program stranger([&] {
    const auto socket = transport::connect_to();
    create_directory(directory_ / "connected");
    pause();
  });
  EXPECT_THAT(refusal(), AllOf(HasSubstr("before it connected"), HasSubstr(fmt::format("process {}", stranger.pid()))));
}

TEST_F(OrdinaryProgram, ASecondProfiledProcessLeavesNoVerdict) {
  for (const bool isolate : {true, false}) {
    start("(app plain) & app plain", isolate);
    EXPECT_THAT(refusal(), HasSubstr("profiled in two processes"));
  }
}

TEST_F(OrdinaryProgram, ADeathBehindAWrapperDoesNotPassWithoutPidfds) {
  const bool filtered = process::without_pidfds([&] {
    client_.emplace(LiveOptions{shell("(app plain); sleep 500"), true, 60s, {.timeout_scale = 0.25}}, cancellation_);
    EXPECT_NE(run("hangup\nsleep 60s\n", killer()).verdict, Verdict::pass);
  });
  if (!filtered) GTEST_SKIP() << "seccomp is not allowed here";
}

TEST_F(OrdinaryProgram, ADeathThatTheHostCausesStandsBesideOtherCopies) {
  start("app plain");
  EXPECT_THAT(run_side_by_side(3, "hangup\nsleep 60s\n", killer(meeting_of(3))), Each(Verdict::fail));
}

TEST_F(OrdinaryProgram, OneThatLocksADeviceIsNotBlamed) {
  for_each_program({"app device 1 start", "app device 1 work", "app device 1 selection", "app queue start"},
                   [](Rig& rig) { EXPECT_THAT(rig.run_side_by_side(3), Each(Verdict::pass)); });
}

TEST_F(OrdinaryProgram, AsManyCopiesRunAsItBears) {
  start("app device 2 work");
  EXPECT_THAT(run_side_by_side(4, "sleep 300ms\n"), Each(Verdict::pass));
  EXPECT_THAT(run_side_by_side(2, capture_script, meeting_of(2)), Each(Verdict::pass));
}

TEST_F(OrdinaryProgram, ItMayFlushAndRemoveItsLockFile) {
  start("app lock-file");
  EXPECT_EQ(run("enable\nexpect timeline\nstall\nsleep 300ms\n").verdict, Verdict::pass);
  EXPECT_FALSE(exists(directory_ / "lock"));
}

TEST_F(OrdinaryProgram, ALockFileThatIsLeftBehindIsNamed) {
  start("mkdir lock && app plain");
  EXPECT_THAT(refusal(), AllOf(HasSubstr("may have left a lock file"), HasSubstr("File exists")));
}

TEST_F(OrdinaryProgram, OneThatExitsByItselfGetsOneMessage) {
  for_each_program({"app finishes 0", "app finishes 3"}, [](Rig& rig) {
    EXPECT_THAT(rig.refusal(), testing::ContainsRegex("exited with status . by itself"));
  });
}

TEST_F(OrdinaryProgram, OneThatNeedsInputIsToldSo) {
  start("read line && app plain");
  EXPECT_THAT(refusal(), AllOf(HasSubstr("read its standard input"), Not(HasSubstr("network"))));
}

TEST_F(OrdinaryProgram, OneThatNeedsTheNetworkIsToldHowToGetIt) {
  const base::FileDescriptor server(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{};
  socklen_t size = sizeof address;
  ASSERT_EQ(listen(server.get(), 8), 0);
  ASSERT_EQ(getsockname(server.get(), reinterpret_cast<sockaddr*>(&address), &size), 0);
  const std::string line = fmt::format("app network {}", ntohs(address.sin_port));
  start(line);
  EXPECT_THAT(refusal(), AllOf(HasSubstr("--no-isolation"), HasSubstr("| no licence"), Not(HasSubstr("input"))));
  start(line, false);
  EXPECT_EQ(run().verdict, Verdict::pass);
}

TEST_F(OrdinaryProgram, OneThatIsSlowToStartIsStartedOnce) {
  start("mkdir started-$$; sleep 500", true, 300ms);
  EXPECT_THAT(refusal(), HasSubstr("--start-timeout"));
  EXPECT_LE(std::ranges::distance(std::filesystem::directory_iterator(directory_)), 1);
}

}  // namespace
}  // namespace pipespec::live
