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

TEST(Program, ListsAndTimesItsBenchmarks) {
  EXPECT_THAT(planted().names(), ::testing::Contains(faulting));
  EXPECT_GT(planted().time(faulting, {.heap_shift = 100}).value(), 0);
  EXPECT_THAT(planted().time("planted/absent", {}).error(), HasSubstr("no result"));
}

TEST(Program, SaysHowARunEnded) {
  EXPECT_THAT(Program({"sh", "-c", "kill -KILL $$"}).time("a", {}).error(), HasSubstr("died (Killed)"));
  EXPECT_THAT(Program({"sh", "-c", "echo why >&2; exit 3"}).time("a", {}).error(),
              HasSubstr("status 3 after printing: why"));
  EXPECT_THAT([] { Program({"/no/such/file"}).names(); },
              ::testing::ThrowsMessage<std::runtime_error>(HasSubstr("No such file")));
}

TEST(Program, RepeatsARunThatWasCutShort) {
  const MemoryFile runs;
  const char* script = R"sh(echo >>"$0"; [ "$(wc -l <"$0")" = 1 ] && time=600 count=1 || time=2 count=400000
    echo '{"benchmarks": [{"name": "a", "cpu_time": '$time', "iterations": '$count'}]}' >"${2#*=}")sh";
  EXPECT_EQ(Program({"sh", "-c", script, runs.path()}).time("a", {}), 2);
}

// Virtual machines seldom count instructions, but every event takes the same path.
TEST(Program, CountsAPerfEventForEachIteration) {
  perf_event_attr probe{.type = PERF_TYPE_SOFTWARE, .size = sizeof(probe), .exclude_kernel = 1};
  const auto descriptor = static_cast<int>(syscall(SYS_perf_event_open, &probe, 0, -1, -1, 0));
  if (descriptor < 0) GTEST_SKIP() << "perf events are not permitted here";
  close(descriptor);
  EXPECT_NEAR(planted().count_with_perf(faulting, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS).value(), 1, 0.05);
}

}  // namespace
}  // namespace pipespec::bench
