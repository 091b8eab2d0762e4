#include "bench/program.h"

#include <gmock/gmock.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace pipespec::bench {
namespace {

using ::testing::HasSubstr;

constexpr const char* faulting = "planted/fault(1+.)";

Program planted() { return Program({PIPESPEC_BINARY_DIR "/bin/pipespec-planted-benchmarks"}); }

Program habits() { return Program({PIPESPEC_BINARY_DIR "/bin/pipespec-benchmark-habits"}); }

TEST(Program, TellsItsBenchmarksFromWhatElseItPrints) {
  EXPECT_THAT(habits().names(),
              ::testing::UnorderedElementsAre("first", "map (1 of 2)", "map (2 of 2)", "steady/repeats:3/manual_time",
                                              "unsteady/repeats:3/manual_time", "sleeping", "chatty<int, 2>/1",
                                              "skipping", "crashing"));
}

TEST(Program, RefusesOneThatIgnoresItsFlags) {
  EXPECT_THAT([] { Program({"sh", "-c", "echo hello"}).names(); },
              ::testing::ThrowsMessage<std::runtime_error>(HasSubstr("does not obey")));
}

TEST(Program, TimesBenchmarksOfEveryHabit) {
  EXPECT_NEAR(habits().time("steady/repeats:3/manual_time", {}).value().own, 2000, 1);
  EXPECT_GE(habits().time("sleeping", {}).value().real, 1e6);
  EXPECT_GT(habits().time("chatty<int, 2>/1", {}).value().own, 10);
  EXPECT_TRUE(habits().time("map (2 of 2)", {}));
  EXPECT_EQ(habits().time("skipping", {}).error(), (Failure{"needs a GPU", true}));
  EXPECT_FALSE(habits().time("crashing", {}).error().skipped);
}

TEST(Program, ListsAndTimesItsBenchmarks) {
  EXPECT_THAT(planted().names(), ::testing::Contains(faulting));
  EXPECT_GT(planted().time(faulting, {.heap_shift = 100}).value().own, 0);
  EXPECT_THAT(planted().time("planted/absent", {}).error().why, HasSubstr("no result"));
}

TEST(Program, SaysHowARunEnded) {
  EXPECT_THAT(Program({"sh", "-c", "kill -KILL $$"}).time("a", {}).error().why, HasSubstr("killed by SIGKILL"));
  EXPECT_THAT(Program({"sh", "-c", "echo why >&2; exit 3"}).time("a", {}).error().why,
              HasSubstr("status 3 after printing: why"));
  EXPECT_THAT([] { Program({"/no/such/file"}).names(); },
              ::testing::ThrowsMessage<std::runtime_error>(HasSubstr("No such file")));
}

TEST(Program, RepeatsARunThatWasCutShort) {
  const MemoryFile runs;
  const char* script = R"sh(echo >>"$0"; [ "$(wc -l <"$0")" = 1 ] && time=600 count=1 || time=2 count=400000
    echo '{"benchmarks": [{"name": "a", "cpu_time": '$time', "iterations": '$count'}]}' >"${1#*=}")sh";
  EXPECT_EQ(Program({"sh", "-c", script, runs.path()}).time("a", {}).value().own, 2);
}

// Virtual machines seldom count instructions, but every event takes the same path.
TEST(Program, CountsAPerfEventForEachIteration) {
  perf_event_attr probe{.type = PERF_TYPE_SOFTWARE, .size = sizeof(probe), .exclude_kernel = 1};
  const auto descriptor = static_cast<int>(syscall(SYS_perf_event_open, &probe, 0, -1, -1, 0));
  if (descriptor < 0) GTEST_SKIP() << "perf events are not permitted here";
  close(descriptor);
  // A sanitizer takes thousands of page faults to start, so only a long run shows an iteration's share.
  const auto count_for = [](double seconds) {
    return planted().count_with_perf(faulting, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, seconds);
  };
  EXPECT_NEAR(count_for(4).value(), 1, 0.05);
  EXPECT_EQ(count_for(0.0001), std::nullopt);
}

}  // namespace
}  // namespace pipespec::bench
