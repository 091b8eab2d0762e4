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
  std::optional<Failure> error;
  double wait = 0;  // off the CPU
  int runs_before_error = 0;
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
  std::expected<RunTime, Failure> time(const std::string& name, const Conditions&) override {
    Simulated& benchmark = benchmarks_.at(name);
    if (benchmark.error && benchmark.runs_before_error-- <= 0) return std::unexpected(*benchmark.error);
    const double spike = benchmark.unlucky_runs-- > 0 || random_() % 30 == 0 ? 1.5 : 1;
    const double own = benchmark.time * spike * std::lognormal_distribution(0.0, benchmark.noise)(random_);
    return RunTime{own, own + benchmark.wait};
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
  EXPECT_EQ(outcome_for({.time = 80, .instructions = 2000}), Outcome::faster);
}

TEST(Gate, IsNotSatisfiedBesideManyMoreInstructions) {
  EXPECT_EQ(outcome_for({.instructions = 2000, .unlucky_runs = 10}), Outcome::unsure);
  EXPECT_EQ(outcome_for({.instructions = 1050, .unlucky_runs = 10}), Outcome::same);
}

TEST(Gate, SeesTimeThatIsSpentWaiting) {
  const Comparison longer = simulate({{"a", {.wait = 1000}}}, {{"a", {.wait = 2000}}});
  EXPECT_THAT(as_plain_text(longer), HasSubstr("SLOWER in real time"));
  EXPECT_EQ(outcome_for({.wait = 100}), Outcome::slower);
  EXPECT_EQ(outcome_for({.time = 50, .wait = 150}), Outcome::slower);
  EXPECT_EQ(simulate({{"a", {.wait = 1000}}}, {{"a", {.wait = 1000}}}).exit_status(), 0);
  EXPECT_EQ(simulate({{"a", {.wait = 1000}}}, {{"a", {.time = 120, .wait = 900}}}).exit_status(), 1);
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
  EXPECT_THAT(as_plain_text(comparison), HasSubstr("No verdict"));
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

TEST(Gate, AsksLessOfContendedBenchmarksButStillGatesThem) {
  const auto status = [](const std::string& name, double time, double noise) {
    return simulate({{name, {.noise = noise, .instructions = std::nullopt}}}, {{name, {.time = time, .noise = noise}}})
        .exit_status();
  };
  EXPECT_EQ(status("a/threads:2", 100, 0.5), 0);
  EXPECT_EQ(status("a/threads:2", 200, 0.5), 1);
  EXPECT_EQ(status("a/threads:2", 105, 0.005), 0);
  EXPECT_EQ(status("a/threads:1", 105, 0.005), 1);
  EXPECT_EQ(status("a/threads:1/real_time", 105, 0.005), 1);
}

TEST(Gate, PassesOnlyIfEachBenchmarkOfTheBaseWasTimedOrSkippedItself) {
  const Simulated crashes{.error = Failure{"it died"}};
  const Simulated skips{.error = Failure{"no GPU", true}};
  const Simulated skips_later{.error = skips.error, .runs_before_error = 3};
  struct Case {
    std::optional<Simulated> base, changed;
    const char* verdict;
    int status, status_if_accepted;
  };
  for (const Case& one : std::initializer_list<Case>{
           {std::nullopt, Simulated{}, "new", 0, 0},
           {Simulated{}, std::nullopt, "removed", 2, 0},
           {skips, skips, "skipped: no GPU", 0, 0},
           {skips, Simulated{}, "new: skipped in the base: no GPU", 0, 0},
           {skips, Simulated{.error = Failure{"wrong sum", true}}, "failed: on both sides: wrong sum", 2, 0},
           {skips_later, Simulated{}, "failed: in the base only", 2, 0},
           {crashes, crashes, "failed: on both sides: it died", 2, 0},
           {crashes, Simulated{}, "failed: in the base only: it died", 2, 0},
           {Simulated{}, crashes, "BROKEN: it died", 1, 1},
           {Simulated{}, skips, "BROKEN: no GPU", 1, 1},
       }) {
    SCOPED_TRACE(one.verdict);
    std::map<std::string, Simulated> base{{"kept", {}}};
    auto changed = base;
    if (one.base) base["a"] = *one.base;
    if (one.changed) changed["a"] = *one.changed;
    const Comparison comparison = simulate(base, changed);
    EXPECT_THAT(as_plain_text(comparison), ::testing::ContainsRegex(std::string("\na +") + one.verdict));
    EXPECT_EQ(comparison.exit_status(), one.status);
    EXPECT_EQ(simulate(base, changed, {.accepted = {"a"}}).exit_status(), one.status_if_accepted);
  }
  EXPECT_EQ(simulate({{"a", skips}}, {{"a", skips}, {"b", {}}}).exit_status(), 2);
}

TEST(Gate, PairsNamesakesOnlyIfBothSidesHaveAsMany) {
  const std::map<std::string, Simulated> two{{"map (1 of 2)", {}}, {"map (2 of 2)", {}}, {"b", {}}};
  EXPECT_EQ(simulate(two, two, {.filter = "map"}).rows.size(), 2);
  EXPECT_EQ(simulate({{"map", {}}, {"b", {}}}, two).exit_status(), 2);
}

TEST(Gate, KeepsABenchmarksWordsAsText) {
  const Comparison comparison = simulate({{"a|`b\x1b", {}}}, {{"a|`b\x1b", {.error = Failure{"@all <b>"}}}});
  EXPECT_THAT(as_markdown(comparison), HasSubstr("| `a\\|'b\\x1b` |"));
  EXPECT_THAT(as_markdown(comparison), HasSubstr("BROKEN: `@all <b>` |"));
  EXPECT_THAT(as_plain_text(comparison), Not(HasSubstr("\x1b")));
}

Results stored(const std::vector<double>& times, std::string machine = "one") {
  return {{std::move(machine), "2 CPUs"}, "", {{"a", {times}, {times}}}};
}

TEST(StoredResults, AreJudgedByTheirRepetitions) {
  const Results base = stored({100, 100.5, 99.5, 100.2, 99.8, 100, 100.1, 100, 100, 100});
  const auto status = [&](const std::vector<double>& times) {
    return compare_results(base, stored(times), {}).exit_status();
  };
  EXPECT_EQ(status({100.3, 100, 99.6, 100.1, 100.4}), 0);
  EXPECT_EQ(status({105.3, 105, 104.6, 105.1, 105.4}), 1);
  EXPECT_EQ(status({100, 120, 120, 120, 120, 120}), 2);
  EXPECT_EQ(status({80, 130, 105}), 2);
  EXPECT_EQ(status({200}), 2);
}

TEST(StoredResults, AreJudgedByTheirAggregatesWhereThatIsAll) {
  const auto aggregates = [](double mean, double deviation, std::size_t count = 20) {
    Results results = stored({mean});
    results.benchmarks[0].times.spread = {mean, deviation, count};
    return results;
  };
  EXPECT_EQ(compare_results(aggregates(100, 1), aggregates(101, 1), {}).exit_status(), 0);
  EXPECT_EQ(compare_results(aggregates(100, 1), aggregates(105, 1), {}).exit_status(), 1);
  EXPECT_EQ(compare_results(aggregates(100, 20), aggregates(105, 20), {}).exit_status(), 2);
  EXPECT_EQ(compare_results(aggregates(100, 1, 2), aggregates(200, 1, 2), {}).exit_status(), 2);
  EXPECT_EQ(compare_results(stored({99, 100, 101, 100, 100}), aggregates(200, 1), {}).exit_status(), 1);
}

TEST(StoredResults, ShowTimeThatIsSpentWaiting) {
  const auto with_real_time = [](double real) {
    Results results = stored({100, 100, 100});
    results.benchmarks[0].real_times = {{real, real, real}};
    return results;
  };
  const auto status = [&](double before, double after) {
    return compare_results(with_real_time(before), with_real_time(after), {}).exit_status();
  };
  EXPECT_EQ(status(1000, 1000), 0);
  EXPECT_EQ(status(1000, 2000), 1);
  EXPECT_EQ(status(100, 105), 0);
  EXPECT_EQ(status(100, 200), 2);
  EXPECT_EQ(status(200, 400), 2);
  Results beside_one_that_never_waits = with_real_time(200);
  beside_one_that_never_waits.benchmarks.push_back({"b", {{1}}, {{1}}});
  EXPECT_EQ(compare_results(with_real_time(100), beside_one_that_never_waits, {}).exit_status(), 1);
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
