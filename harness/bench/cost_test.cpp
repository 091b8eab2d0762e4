// Every time here is made up, so nothing depends on this machine's speed.
#include "bench/cost.h"

#include <gmock/gmock.h>

#include "bench/gate.h"

namespace pipespec::bench {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// A program that captures every 10 ms in its active spells, and sends in batches of 100 ms.
struct ImaginedProgram {
  Duration capture_cost = 20us;
  double own_load = 0.01;
  double waiting = 0;       // for a CPU, as a share of the time
  Duration unsteadiness{};  // of its own work in an active spell
  Duration clock_offset{};
  int tick = 1;  // nanoseconds for each unit of its timestamps
  bool stops = true;
  double yardstick = 10'000;
  int rounds = 18;

  CostFigure figure() const {
    std::vector<Spell> spells;
    std::vector<Stamped> captures;
    for (int index = 0; index <= 2 * rounds; ++index) {
      const bool active = index % 2 == 1;
      const Time from = 1000s + (index * 500ms) + 100ms;
      const Duration length = 300ms + (index % 3 * 50ms);
      const auto share = [&](double part) { return std::chrono::duration_cast<Duration>(length * part); };
      Duration cpu = share(own_load) + (active ? unsteadiness * ((index / 2 % 3) - 1) : 0s);
      for (Time made = from - 95ms; (active || !stops) && made < from + length; made += 10ms) {
        captures.push_back({(made + clock_offset) / tick, ((made / 100ms) * 100ms) + 95ms});
        if (made >= from) cpu += capture_cost;
      }
      spells.push_back({active, from, from + length, cpu, cpu + share(waiting), yardstick});
    }
    CostFigure result{.name = "cost/capture", .drift = 0.07};
    add_costs(result, spells, captures, "captures");
    if (result.state == CostFigure::State::measured) vet(result);
    return result;
  }
};

Outcome verdict_on(const CostFigure& base, const CostFigure& changed) {
  const auto stored = [](const CostFigure& figure) { return parse_results(as_json({{"app"}, {figure}}), "cost"); };
  return compare_results(stored(base), stored(changed), {}).rows.at(0).outcome;
}

TEST(Cost, IsWhatACaptureAddsToTheProgramsOwnWorkOnAnyClock) {
  for (const Duration offset : {Duration(0s), Duration(-700s), Duration(500'000h)}) {
    const CostFigure figure = ImaginedProgram{.own_load = 0.3, .clock_offset = offset}.figure();
    EXPECT_THAT(figure.times(), testing::AllOf(testing::SizeIs(18), testing::Each(testing::DoubleNear(20'000, 1))));
  }
}

TEST(Cost, SaysWhyThereIsNoFigure) {
  const std::pair<ImaginedProgram, const char*> programs[] = {
      {{.own_load = 0.3, .unsteadiness = 5ms}, "own work (30.0% of a core) drowns it"},
      {{.own_load = 0.2, .waiting = 0.79}, "hardly rests"},
      {{.tick = 1000}, "do not count nanoseconds"},
      {{.stops = false}, "do not stop"},
      {{.rounds = 4}, "only 4"},
      {{.rounds = 0}, "no captures came"},
  };
  for (const auto& [program, reason] : programs) {
    const Costs costs{{"app"}, {program.figure()}};
    EXPECT_THAT(as_plain_text(costs), testing::AllOf(HasSubstr("NOT MEASURED"), HasSubstr(reason)));
    EXPECT_THAT(as_json(costs), testing::Not(HasSubstr("cpu_time")));
    EXPECT_EQ(costs.exit_status(), 2);
  }
}

TEST(Cost, ADisturbedRepetitionLeavesWithItsOpposite) {
  CostFigure figure;
  for (const double time : {-50, 9, 10, 10, 11, 11, 11, 12, 12, 13, 14})
    figure.repetitions.push_back({.nanoseconds = time, .own_load = 0.1});
  vet(figure);
  EXPECT_THAT(figure.times(), testing::ElementsAre(9, 10, 10, 11, 11, 11, 12, 12, 13));
}

TEST(Cost, AComparisonAllowsForTheMachine) {
  const CostFigure base = ImaginedProgram{.unsteadiness = 20us}.figure();
  const auto costing = [](Duration cost, double yardstick) {
    return ImaginedProgram{.capture_cost = cost, .unsteadiness = 20us, .yardstick = yardstick}.figure();
  };
  EXPECT_EQ(verdict_on(base, base), Outcome::same);
  EXPECT_EQ(verdict_on(base, costing(26us, 10'000)), Outcome::slower);
  EXPECT_EQ(verdict_on(base, costing(26us, 13'000)), Outcome::moved);
  EXPECT_EQ(verdict_on(base, costing(40us, 13'000)), Outcome::slower);
  EXPECT_EQ(verdict_on(base, costing(10us, 5'000)), Outcome::same);
  EXPECT_EQ(verdict_on(base, costing(20us, 5'000)), Outcome::unsure);
}

TEST(Cost, ARealTimeIsSlowerOnlyIfItsBestIs) {
  const auto answers = [](double best, double usual) {
    CostFigure figure{.name = "cost/answer/real_time", .drift = 1, .repetitions = {{best}}};
    for (int index = 0; index < 14; ++index) figure.repetitions.push_back({usual + index});
    return figure;
  };
  EXPECT_EQ(verdict_on(answers(100, 110), answers(120, 3000)), Outcome::moved);
  EXPECT_EQ(verdict_on(answers(100, 110), answers(2000, 3000)), Outcome::slower);
}

TEST(Cost, AFigureThatDrownedIsNeitherAnAlarmNorAPass) {
  const CostFigure measured = ImaginedProgram{}.figure();
  const CostFigure drowned = ImaginedProgram{.unsteadiness = 2ms}.figure();
  CostFigure lacking = measured;
  lacking.give_up(CostFigure::State::lacking, "no counters");
  EXPECT_EQ(verdict_on(measured, drowned), Outcome::unsure);
  EXPECT_EQ(verdict_on(drowned, measured), Outcome::unsure);
  EXPECT_EQ(verdict_on(drowned, drowned), Outcome::unsure);
  EXPECT_EQ(verdict_on(measured, lacking), Outcome::broken);
  EXPECT_EQ(verdict_on(lacking, lacking), Outcome::skipped);
}

}  // namespace
}  // namespace pipespec::bench
