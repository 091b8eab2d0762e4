#include "bench/gate.h"

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "bench/table.h"

namespace pipespec::bench {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

struct Simulated {
  double time = 100;
  double noise = 0.02;
  std::optional<double> instructions = 1000;
  int unlucky_runs = 0;  // the first ones take half as long again
  std::optional<std::string> error;
};

class SimulatedSide : public Side {
 public:
  SimulatedSide(std::map<std::string, Simulated> benchmarks, unsigned seed)
      : benchmarks_(std::move(benchmarks)), random_(seed) {}

  std::vector<std::string> names() override {
    std::vector<std::string> all;
    all.reserve(benchmarks_.size());
    for (const auto& [name, benchmark] : benchmarks_) all.push_back(name);
    return all;
  }
  std::expected<double, std::string> time(const std::string& name, const Conditions&) override {
    Simulated& benchmark = benchmarks_.at(name);
    if (benchmark.error) return std::unexpected(*benchmark.error);
    const double spike = benchmark.unlucky_runs-- > 0 || random_() % 30 == 0 ? 1.5 : 1;
    return benchmark.time * spike * std::lognormal_distribution(0.0, benchmark.noise)(random_);
  }
  std::optional<double> instructions(const std::string& name) override { return benchmarks_.at(name).instructions; }

 private:
  std::map<std::string, Simulated> benchmarks_;
  std::mt19937 random_;
};

Comparison simulate(std::map<std::string, Simulated> base, std::map<std::string, Simulated> changed,
                    const GateOptions& options = {}, unsigned seed = 1) {
  SimulatedSide before(std::move(base), 2 * seed);
  SimulatedSide after(std::move(changed), (2 * seed) + 1);
  return compare_sides(before, after, options);
}

Outcome outcome_for(const Simulated& changed) {
  return simulate({{"a", {.noise = changed.noise}}}, {{"a", changed}}).rows.at(0).outcome;
}

TEST(Gate, FindsOneSlowdownAmongManyAndBlamesNoOther) {
  std::map<std::string, Simulated> base;
  for (int index = 0; index < 40; ++index) base[std::to_string(index)] = {.instructions = std::nullopt};
  auto changed = base;
  changed["7"].time = 105;
  for (unsigned seed = 1; seed <= 10; ++seed) {
    EXPECT_EQ(simulate(base, base, {}, seed).exit_status(), 0);
    const Comparison found = simulate(base, changed, {}, seed);
    EXPECT_EQ(found.exit_status(), 1);
    EXPECT_EQ(found.rows[0].name, "7");
    EXPECT_EQ(found.rows[1].outcome, Outcome::same);
  }
}

TEST(Gate, MeasuresASuspectAgain) { EXPECT_EQ(outcome_for({.unlucky_runs = 10}), Outcome::same); }

TEST(Gate, ClearTimesOutweighInstructions) {
  EXPECT_EQ(outcome_for({.time = 110}), Outcome::slower);
  EXPECT_EQ(outcome_for({.time = 110, .instructions = 500}), Outcome::slower);
  EXPECT_EQ(outcome_for({.instructions = 2000}), Outcome::same);
  EXPECT_EQ(outcome_for({.time = 80, .instructions = 2000}), Outcome::faster);
}

TEST(Gate, AllowsForCodeThatOnlyMoved) {
  EXPECT_EQ(outcome_for({.time = 105, .noise = 0.005}), Outcome::moved);
  EXPECT_EQ(outcome_for({.time = 105, .noise = 0.005, .instructions = 1010}), Outcome::slower);
}

TEST(Gate, InstructionsDecideWhenTimesCannot) {
  EXPECT_EQ(outcome_for({.time = 105, .noise = 0.3, .instructions = 1050}), Outcome::slower);
  EXPECT_EQ(outcome_for({.time = 102, .noise = 0.2}), Outcome::same);
}

TEST(Gate, SaysWhenTheMachineIsTooNoisy) {
  const Simulated wild{.noise = 3};
  const Comparison comparison = simulate({{"a", wild}, {"b", {}}}, {{"a", wild}, {"b", {}}});
  EXPECT_EQ(comparison.exit_status(), 2);
  EXPECT_THAT(as_plain_text(comparison), HasSubstr("Too noisy to tell"));
}

TEST(Gate, TakesAThresholdAFilterAndAcceptedSlowdowns) {
  const auto status = [](const GateOptions& options) {
    return simulate({{"a/1", {}}, {"b", {}}}, {{"a/1", {.time = 120}}, {"b", {}}}, options).exit_status();
  };
  EXPECT_EQ(status({}), 1);
  EXPECT_EQ(status({.threshold = 0.25}), 0);
  EXPECT_EQ(status({.filter = "b"}), 0);
  EXPECT_EQ(status({.accepted = {"a/*"}}), 0);
  EXPECT_EQ(status({.accepted = {"b"}}), 1);
  EXPECT_THAT([&] { status({.filter = "c"}); }, ThrowsMessage<std::runtime_error>(HasSubstr("no benchmark matches c")));
}

TEST(Gate, ReportsContendedBenchmarksWithoutFailing) {
  const Simulated slow{.time = 200};
  const Comparison comparison = simulate({{"a", {}}, {"b/threads:2", {}}}, {{"a", {}}, {"b/threads:2", slow}});
  EXPECT_EQ(comparison.exit_status(), 0);
  EXPECT_GT(comparison.rows[0].time->estimate, 0.5);
  EXPECT_EQ(simulate({{"b/threads:1", {}}}, {{"b/threads:1", slow}}).exit_status(), 1);
}

TEST(Gate, NamesNewRemovedAndFailedBenchmarks) {
  const Simulated failing{.error = "no room"};
  const Comparison comparison =
      simulate({{"kept", {}}, {"gone", {}}, {"never", failing}}, {{"kept", {}}, {"born", {}}, {"never", failing}});
  EXPECT_EQ(comparison.exit_status(), 0);
  for (const char* line : {"gone +removed", "born +new", "never +failed: on both sides: no room"})
    EXPECT_THAT(as_plain_text(comparison), ::testing::ContainsRegex(line));
  EXPECT_EQ(simulate({{"a", {}}}, {{"a", failing}}, {.accepted = {"*"}}).exit_status(), 1);
  const Simulated skipped{.error = "skipped: too large"};
  EXPECT_EQ(simulate({{"a", skipped}}, {{"a", skipped}}).rows[0].outcome, Outcome::skipped);
  EXPECT_EQ(simulate({{"a", {}}}, {{"a", skipped}}).exit_status(), 1);
  EXPECT_EQ(simulate({{"a", {}}}, {{"b", {}}}).exit_status(), 2);
}

TEST(Gate, KeepsABenchmarksWordsAsText) {
  const Comparison comparison = simulate({{"a|`b\x1b", {}}}, {{"a|`b\x1b", {.error = "@all <b>"}}});
  EXPECT_THAT(as_markdown(comparison), HasSubstr("| `a\\|'b\\x1b` |"));
  EXPECT_THAT(as_markdown(comparison), HasSubstr("BROKEN: `@all <b>` |"));
  EXPECT_THAT(as_plain_text(comparison), Not(HasSubstr("\x1b")));
}

Results stored(std::vector<double> times, std::string machine = "one") {
  return {{std::move(machine), "2 CPUs"}, "", {{"a", std::move(times)}}};
}

TEST(StoredResults, AreJudgedByTheirRepetitions) {
  const Results base = stored({100, 100.5, 99.5, 100.2, 99.8, 100, 100.1, 100, 100, 100});
  const auto status = [&](std::vector<double> times) {
    return compare_results(base, stored(std::move(times)), {}).exit_status();
  };
  EXPECT_EQ(status({100.3, 100, 99.6, 100.1, 100.4}), 0);
  EXPECT_EQ(status({105.3, 105, 104.6, 105.1, 105.4}), 1);
  EXPECT_EQ(status({100, 120, 120, 120, 120, 120}), 2);
  EXPECT_EQ(status({80, 130, 105}), 2);
  EXPECT_EQ(status({200}), 2);
}

TEST(StoredResults, FromTwoMachinesAreNeverComparedSilently) {
  const Results here = stored({1, 1, 1});
  const Results there = stored({1, 1, 1}, "other");
  EXPECT_THAT([&] { compare_results(here, there, {}); },
              ThrowsMessage<std::runtime_error>(HasSubstr("different machines")));
  const Comparison forced = compare_results(here, there, {.across_machines = true});
  EXPECT_THAT(as_plain_text(forced), HasSubstr("different machines"));
  EXPECT_THAT(as_markdown(forced), HasSubstr("different machines"));
}

}  // namespace
}  // namespace pipespec::bench
