#include "bench/results.h"

#include <gmock/gmock.h>

#include <utility>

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
  EXPECT_THAT(results.benchmarks[0].times.each, ElementsAre(2000, 3000));
  EXPECT_THAT(results.benchmarks[1].times.each, ElementsAre(9));
  EXPECT_THAT(results.benchmarks[2].times.each, ElementsAre(7));
  EXPECT_EQ(results.benchmarks[3].failure, (Failure{"no room", true}));
  EXPECT_EQ(results.benchmarks[4].failure, Failure{"it took no measurable time"});
}

std::vector<Result> rows(const std::string& json) {
  return parse_results("{\"benchmarks\": [" + json + "]}", "file").benchmarks;
}

TEST(Results, KeepsTheSpreadOfAggregatesAndPassesOverTheRest) {
  const auto all = rows(R"(
    {"name": "a/8_mean", "run_name": "a/8", "run_type": "aggregate", "aggregate_name": "mean", "iterations": 20, "cpu_time": 8, "time_unit": "us"},
    {"name": "a/8_stddev", "run_name": "a/8", "run_type": "aggregate", "aggregate_name": "stddev", "iterations": 20, "cpu_time": 0},
    {"name": "a/8_cv", "run_name": "a/8", "run_type": "aggregate", "aggregate_name": "cv", "cpu_time": NaN},
    {"name": "a_BigO", "run_name": "a", "run_type": "aggregate", "aggregate_name": "BigO", "cpu_coefficient": 1},
    {"name": "a_RMS", "run_name": "a", "run_type": "aggregate", "aggregate_name": "RMS", "rms": 0.1})");
  ASSERT_EQ(all.size(), 1);
  EXPECT_THAT(all[0].times.spread, ::testing::Optional(::testing::FieldsAre(8000, 0, 20)));
  EXPECT_EQ(all[0].iterations, 0);
}

TEST(Results, KeepsNamesakesApartInTheOrderOfRegistration) {
  for (
      const char* json : {
          R"({"name": "a", "family_index": 4, "cpu_time": 2}, {"name": "a", "family_index": 3, "cpu_time": 1})",
          R"({"name": "a", "per_family_instance_index": 0, "cpu_time": 1}, {"name": "a", "per_family_instance_index": 1, "cpu_time": 2})",
          R"({"name": "a", "repetitions": 2, "repetition_index": 0, "cpu_time": 1}, {"name": "a", "repetitions": 2, "repetition_index": 0, "cpu_time": 2})",
          R"({"name": "a", "run_type": "aggregate", "aggregate_name": "mean", "cpu_time": 1},
              {"name": "a", "run_type": "aggregate", "aggregate_name": "mean", "cpu_time": 2})",
      }) {
    const auto all = rows(json);
    ASSERT_EQ(all.size(), 2) << json;
    EXPECT_EQ(all[0].name, "a (1 of 2)");
    EXPECT_THAT(all[0].times.each, ElementsAre(1));
    EXPECT_THAT(all[1].times.each, ElementsAre(2));
  }
}

TEST(Results, IsNotMisledByCountersOrLabels) {
  const auto all = rows(
      "{\"name\": \"a/real_time_clock\", \"iterations\": 7, \"cpu_time\": 2, \"real_time\": 3, "
      "\"cpu_time\": 5e9, \"iterations\": 1e0, \"name\": 1, \"label\": \"\x1b[1m\"}");
  EXPECT_THAT(all.at(0).times.each, ElementsAre(2));
  EXPECT_EQ(all.at(0).iterations, 7);
}

TEST(Results, SaysWhyAFileCannotBeRead) {
  using namespace std::string_view_literals;
  for (const auto& one : {std::pair{""sv, "is empty"},
                          {"{\"benchmarks\": [{"sv, "ends early"},
                          {"{\0}\0"sv, "UTF-16"},
                          {"Loading\n{\"benchmarks\": []}"sv, "Use --benchmark_out"},
                          {"{\"benchmarks\": [1]}"sv, "no list"}}) {
    EXPECT_THAT([&] { parse_results(one.first, "file"); },
                ::testing::ThrowsMessage<std::runtime_error>(::testing::HasSubstr(one.second)));
  }
}

TEST(Results, NamesAFileThatHoldsSomethingElse) {
  for (const char* text : {"", "[]", "{}", R"({"benchmarks": [{"name": "a"}]})", R"({"benchmarks": [)"}) {
    EXPECT_THAT([&] { parse_results(text, "odd.json"); },
                ::testing::ThrowsMessage<std::runtime_error>(::testing::StartsWith("odd.json is not")));
  }
}

}  // namespace
}  // namespace pipespec::bench
