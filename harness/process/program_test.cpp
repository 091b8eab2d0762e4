#include "process/program.h"

#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "process/peer.h"
#include "process/proc.h"
#include "process/test_support.h"

namespace pipespec::process {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

Command shell(const std::string& script) { return {"sh", "-c", script}; }

bool has_printed(Program& program, std::string_view text) {
  return eventually([&] { return program.output().contains(text); });
}

TEST(Program, SaysHowACommandEndedAndWhatItPrinted) {
  Program program(shell("echo out; echo error >&2; exit 3"));
  EXPECT_EQ(program.wait(60s), (conversation::Ending{.status = 3, .output = "out\nerror\n"}));
  EXPECT_EQ(program.printed(), 10U);
}

TEST(Program, NamesACommandThatCannotStart) {
  EXPECT_THAT([] { Program(Command{"./absent"}).wait(60s); },
              testing::ThrowsMessage<CannotRun>(HasSubstr("cannot start ./absent: No such file")));
}

TEST(Program, RunsAFunctionWithNoCoreDump) {
  Program program([] {
    rlimit core{};
    getrlimit(RLIMIT_CORE, &core);
    std::printf("%d", core.rlim_cur <= 1);
    std::abort();
  });
  EXPECT_EQ(program.wait(60s), (conversation::Ending{.signal = "SIGABRT", .output = "1"}));
}

TEST(Program, WaitGivesUp) { EXPECT_FALSE(Program(Command{"sleep", "500"}).wait(1ms)); }

TEST(Program, KnowsItsOrphansAndLeavesNoneBehind) {
  std::vector<pid_t> pids;
  {
    Program program(shell("trap '' TERM; (setsid sleep 500 &); sleep 500 & echo ready; exec sleep 500"));
    const Program other(Command{"sleep", "500"});
    ASSERT_TRUE(has_printed(program, "ready"));
    ASSERT_TRUE(eventually([&] { return (pids = program.family().pids()).size() == 3; }));
    for (const pid_t pid : pids) EXPECT_TRUE(program.owns(pid) && !other.owns(pid));
    EXPECT_FALSE(program.owns(getpid()) || program.owns(0) || program.owns(other.pid()));
  }
  for (const pid_t pid : pids) EXPECT_FALSE(stat_of(pid));
}

TEST(Program, LetsEachProcessCleanUp) {
  const std::string lock = testing::TempDir() + "pipespec-lock-" + std::to_string(getpid());
  for (const bool leaves_group : {false, true}) {
    {
      Program program([&] {
        if (fork() != 0) _exit(0);
        if (leaves_group) setsid();
        sigset_t term{};
        sigaddset(&term, SIGTERM);
        sigprocmask(SIG_BLOCK, &term, nullptr);
        std::filesystem::create_directory(lock);
        std::puts("ready");
        sigwaitinfo(&term, nullptr);
        std::filesystem::remove(lock);
      });
      ASSERT_TRUE(has_printed(program, "ready"));
      ASSERT_TRUE(std::filesystem::exists(lock));
    }
    EXPECT_FALSE(std::filesystem::remove(lock));
  }
}

TEST(Program, CountsMemoryOverAllItsProcessesAndSharedPagesOnce) {
  static constexpr std::size_t block = 32 << 20;
  const auto take_block = [] {
    std::memset(mmap(nullptr, block, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, block);
  };
  const std::uint64_t limit = stat_of(getpid())->resident_bytes + 2 * block;
  for (const bool shared : {true, false}) {
    Program program([&] {
      if (shared) take_block();
      fork();
      fork();
      if (!shared) take_block();
      std::putchar('.');
      pause();
    });
    ASSERT_TRUE(has_printed(program, "...."));
    ASSERT_TRUE(eventually([&] { return program.family().pids().size() == 4; }));
    EXPECT_GE(program.family().memory(), 4 * block);
    EXPECT_EQ(program.family().holds_more_than(limit), !shared);
  }
}

TEST(Program, ConnectsToAHostInItsNamespace) {
  if (probe_isolation()) GTEST_SKIP() << "namespaces are not allowed here";
  Program silent(Command{"sleep", "500"}, {.isolate = true});
  Program host(
      [] {
        const auto listener = listen_as_host();
        pause();
      },
      {.isolate = true});
  base::Result<base::FileDescriptor> socket;
  ASSERT_TRUE(eventually([&] { return (socket = host.connect()).has_value(); }));
  EXPECT_EQ(peer_of(*socket), host.pid());
  EXPECT_EQ(silent.connect().error(), std::errc::connection_refused);
}

TEST(Program, RefusesAListenerThatIsNotTheHosts) {
  if (probe_isolation()) GTEST_SKIP() << "namespaces are not allowed here";
  Program harness(
      [] {
        const auto foreign = listen_as_host();
        try {
          std::ignore = Program(Command{"sleep", "500"}).connect();
        } catch (const CannotRun& refusal) {
          std::puts(refusal.what());
        }
      },
      {.isolate = true});
  EXPECT_THAT(harness.wait(60s)->output, HasSubstr("is taken"));
}

}  // namespace
}  // namespace pipespec::process
