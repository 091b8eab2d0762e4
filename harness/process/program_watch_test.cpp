#include "process/program_watch.h"

#include <gmock/gmock.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/clock.h"
#include "process/test_support.h"

namespace pipespec::process {
namespace {

using namespace std::chrono_literals;

// The parameter says whether the kernel gives pidfds.
class WatchedProgram : public testing::TestWithParam<bool> {
 protected:
  void on_this_kernel(const std::function<void()>& test) {
    if (GetParam()) return test();
    if (!without_pidfds(test)) GTEST_SKIP() << "seccomp is not allowed here";
  }

  // In the program: connects, and returns when the test says so.
  void connect_and_wait() const {
    base::FileDescriptor socket = std::move(*transport::connect_to(name_));
    base::wait_for(socket, POLLIN, 60s);
    socket.release();
  }
  static void behind_wrapper(const std::function<void()>& client) {
    if (fork() == 0) client(), _exit(0);
    wait(nullptr);
    pause();
  }

  void start(const std::function<void()>& function, bool ours = true) {
    program_.emplace(function);
    ASSERT_TRUE(base::wait_for(listener_, POLLIN, 60s));
    socket_ = std::move(*transport::accept_from(listener_));
    watch_.emplace(ours ? &*program_ : nullptr, socket_, 20ms);
    ASSERT_TRUE(GetParam() || watch_->descriptor().fd < 0);
    ASSERT_EQ(watch_->doubt(false), "");
    ASSERT_EQ(write(socket_.get(), "g", 1), 1);
  }

  // Says that the connection is open, as a host that does not read would.
  std::optional<conversation::Ending> settled() {
    std::optional<conversation::Ending> ending;
    EXPECT_TRUE(eventually([&] {
      const bool ended = watch_->peer().ended();
      program_->update();
      ending = watch_->poll(base::now(), true);
      return ending || (ended && watch_->undecided_until() == never);
    }));
    return ending;
  }

  std::string name_ = "pipespec-watch-test-" + std::to_string(getpid());
  base::FileDescriptor listener_ = listen_as_host(name_);
  base::FileDescriptor socket_;
  std::optional<Program> program_;
  std::optional<ProgramWatch> watch_;
};

TEST_P(WatchedProgram, ADeathBehindAWrapperIsSeen) {
  on_this_kernel([&] {
    start([&] { behind_wrapper([&] { connect_and_wait(), raise(SIGKILL); }); });
    const auto ending = settled();
    ASSERT_TRUE(ending);
    EXPECT_FALSE(ending->status);
  });
}

TEST_P(WatchedProgram, AnExitBehindAWrapperIsNoHandover) {
  on_this_kernel([&] {
    start([&] { behind_wrapper([&] { connect_and_wait(); }); });
    EXPECT_TRUE(settled());
  });
}

TEST_P(WatchedProgram, ADeathIsSeenUnderListen) {
  on_this_kernel([&] {
    start([&] { connect_and_wait(), raise(SIGKILL); }, false);
    const auto ending = settled();
    ASSERT_TRUE(ending);
    EXPECT_FALSE(ending->status);
  });
}

TEST_P(WatchedProgram, AProgramMayPutItselfInTheBackground) {
  on_this_kernel([&] {
    start([&] {
      connect_and_wait();
      if (fork() == 0) pause();
    });
    EXPECT_FALSE(settled());
    EXPECT_TRUE(eventually([&] { return watch_->doubt(false).empty(); }));
    kill(watch_->family().pids().at(0), SIGKILL);
    ASSERT_TRUE(eventually([&] { return settled().has_value(); }));
    EXPECT_EQ(settled()->signal, "SIGKILL");
  });
}

TEST_P(WatchedProgram, TheChildrenOfAProgramThatIsNotOursAreKnown) {
  on_this_kernel([&] {
    start([&] { connect_and_wait(), fork(), pause(); }, false);
    EXPECT_TRUE(eventually([&] { return watch_->family().pids().size() == 2; }));
  });
}

TEST_P(WatchedProgram, APeerInAnotherPidNamespaceIsSeenToEndOrDoubted) {
  on_this_kernel([&] {
    Program harness([&] {
      name_ += "-inner";
      const auto listener = listen_as_host(name_);
      if (fork() == 0) _exit(transport::connect_to(name_) ? 3 : 4);
      wait(nullptr);
      if (unshare(CLONE_NEWPID) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWPID) != 0) _exit(1);
      if (fork() != 0) return static_cast<void>(wait(nullptr));
      ProgramWatch watch(nullptr, *transport::accept_from(listener), 0s);
      std::printf("pid %d %s", watch.peer().pid(),
                  watch.poll(base::now(), false) || !watch.doubt(false).empty() ? "does not pass" : "passes");
    });
    const auto ending = harness.wait(60s);
    if (ending->status == 1) GTEST_SKIP() << "namespaces are not allowed here";
    EXPECT_EQ(ending->output, "pid 0 does not pass");
  });
}

INSTANTIATE_TEST_SUITE_P(Pidfds, WatchedProgram, testing::Bool());

}  // namespace
}  // namespace pipespec::process
