#include "bench/results.h"

#include <gmock/gmock.h>

namespace pipespec::bench {
namespace {

using ::testing::ElementsAre;

TEST(Results, ReadsUnitsClocksErrorsAndAggregates) {
  const Results results = parse_results(R"({
    "context": {"host_name": "box", "num_cpus": 4, "caches": [{"type": "Data", "level": 1, "size": 32768}]},
    "benchmarks": [
      {"name": "a", "cpu_time": 2, "real_time": 9, "time_unit": "us", "rate": NaN},
      {"name": "b/real_time", "cpu_time": 2, "real_time": 9, "time_unit": "ns", "rate": -Infinity},
      {"name": "a", "cpu_time": 3, "real_time": 9, "time_unit": "us"},
      {"name": "a_median", "run_name": "a", "run_type": "aggregate", "aggregate_name": "median", "cpu_time": 2.5},
      {"name": "c_mean", "run_name": "c", "run_type": "aggregate", "aggregate_name": "mean", "cpu_time": 8},
      {"name": "c_median", "run_name": "c", "run_type": "aggregate", "aggregate_name": "median", "cpu_time": 7},
      {"name": "d", "error_occurred": true, "error_message": "no room", "cpu_time": 0},
      {"name": "e", "cpu_time": 0}]})",
                                        "file");
  EXPECT_EQ(results.machine, (Machine{"box", "4 CPUs, L1 32 KiB"}));
  ASSERT_EQ(results.benchmarks.size(), 5);
  EXPECT_THAT(results.benchmarks[0].nanoseconds, ElementsAre(2000, 3000));
  EXPECT_THAT(results.benchmarks[1].nanoseconds, ElementsAre(9));
  EXPECT_THAT(results.benchmarks[2].nanoseconds, ElementsAre(7));
  EXPECT_EQ(results.benchmarks[3].error, "no room");
  EXPECT_TRUE(results.benchmarks[4].error);
}

TEST(Results, NamesAFileThatHoldsSomethingElse) {
  for (const char* text : {"", "[]", "{}", R"({"benchmarks": [{"name": "a"}]})", R"({"benchmarks": [)"}) {
    EXPECT_THAT([&] { parse_results(text, "odd.json"); },
                ::testing::ThrowsMessage<std::runtime_error>(::testing::StartsWith("odd.json is not")));
  }
}

}  // namespace
}  // namespace pipespec::bench
