#include "bench/cost_figure.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "bench/statistics.h"
#include "bench/table.h"

namespace pipespec::bench {
namespace {

double nanoseconds_in(Duration duration) { return static_cast<double>(duration.count()); }

std::vector<double> column_of(std::span<const Repetition> repetitions, double Repetition::* member) {
  std::vector<double> values(repetitions.size());
  std::ranges::transform(repetitions, values.begin(), member);
  return values;
}

// The stamps on our clock, in order. The client's may be another, so the thing that came soonest sets the difference.
// Empty if most came long after that one: then the sending was not paid for in the spell of the making.
std::vector<Time> times_of(std::span<const Stamped> made) {
  constexpr Duration longest_lag = std::chrono::milliseconds(500);
  const auto lag_of = [](const Stamped& one) { return one.arrival - one.stamp; };
  const Duration least_lag = lag_of(std::ranges::min(made, {}, lag_of));
  const auto is_late = [&](const Stamped& one) { return lag_of(one) - least_lag > longest_lag; };
  if (std::ranges::count_if(made, is_late) > std::ssize(made) / 2) return {};
  std::vector<Time> times(made.size());
  std::ranges::transform(made, times.begin(), [&](const Stamped& one) { return one.stamp + least_lag; });
  std::ranges::sort(times);
  return times;
}

}  // namespace

std::vector<double> CostFigure::times() const { return column_of(repetitions, &Repetition::nanoseconds); }

// How many repetitions fall below the true median is binomial, whatever their distribution.
double CostFigure::margin() const {
  const std::vector<double> each = times();
  const double reach = std::min(0.5, 1 / std::sqrt(static_cast<double>(each.size())));
  return (quantile_of(each, 0.5 + reach) - quantile_of(each, 0.5 - reach)) / 2;
}

void CostFigure::give_up(State why, std::string reason) {
  state = why;
  note = std::move(reason);
  repetitions.clear();
}

void add_costs(CostFigure& figure, std::span<const Spell> spells, std::span<const Stamped> made,
               std::string_view things) {
  using enum CostFigure::State;
  if (made.empty()) return figure.give_up(unsure, fmt::format("no {} came", things));
  const std::vector<Time> times = times_of(made);
  if (times.empty())
    return figure.give_up(unsure, fmt::format("{} came late, or their timestamps do not count nanoseconds", things));
  const auto count_in = [&](const Spell& spell) {
    return static_cast<std::uint64_t>(std::ranges::lower_bound(times, spell.to) -
                                      std::ranges::lower_bound(times, spell.from));
  };
  std::size_t rounds = 0;
  std::size_t never_quiet = 0;
  for (std::size_t at = 1; at + 1 < spells.size(); ++at) {
    const Spell& before = spells[at - 1];
    const Spell& spell = spells[at];
    const Spell& after = spells[at + 1];
    if (!spell.active || before.active || after.active) continue;
    ++rounds;
    const bool quiet = count_in(before) + count_in(after) == 0;
    never_quiet += quiet ? 0 : 1;
    const std::uint64_t count = count_in(spell);
    if (!quiet || count == 0) continue;
    const double quiet_time = nanoseconds_in((before.to - before.from) + (after.to - after.from));
    const double own_load = nanoseconds_in(before.cpu + after.cpu) / quiet_time;
    const double added = nanoseconds_in(spell.cpu) - (own_load * nanoseconds_in(spell.to - spell.from));
    const double yardstick = (before.yardstick + spell.yardstick + after.yardstick) / 3;
    figure.repetitions.push_back({added / static_cast<double>(count), count, yardstick, own_load,
                                  nanoseconds_in(before.runnable + after.runnable) / quiet_time});
  }
  if (never_quiet > rounds / 2) figure.give_up(unsure, fmt::format("{} do not stop when the host says so", things));
}

void vet(CostFigure& figure) {
  using enum CostFigure::State;
  std::vector<Repetition>& all = figure.repetitions;
  if (all.size() < least_repetitions) {
    return figure.give_up(unsure, fmt::format("only {} of the repetitions had something to measure, and it takes {}",
                                              all.size(), least_repetitions));
  }
  // Such a program pays for profiling by working less, and its CPU time stays as it was.
  constexpr double flat_out = 0.8;
  if (median(column_of(all, &Repetition::own_demand)) > flat_out) {
    return figure.give_up(unsure,
                          "the program's own work drowns it: it hardly rests with a quiet host, so profiling slows "
                          "its work and need not add CPU time. Have it pause between jobs");
  }
  std::ranges::sort(all, {}, &Repetition::nanoseconds);
  const auto lost = std::ranges::count_if(all, [](const Repetition& one) { return one.nanoseconds <= 0; });
  const double own_load = median(column_of(all, &Repetition::own_load));
  const double middle = median(figure.times());
  // A comparison trims a fifth from each end. Beyond these bounds even the first digit would be chance.
  if (own_load > 0 && (lost > std::ssize(all) / 5 || figure.margin() > middle / 2)) {
    return figure.give_up(unsure, fmt::format("the program's own work ({:.1f}% of a core) drowns it: the noise is ±{}. "
                                              "Give it lighter jobs, or take more --repetitions",
                                              100 * own_load, time_text(figure.margin())));
  }
  // No reader of results takes a time of 0 or less. As many go from the top, which leaves the median where it is.
  if (2 * lost >= std::ssize(all)) return figure.give_up(unsure, "it took no measurable time");
  all = {all.begin() + lost, all.end() - lost};
}

}  // namespace pipespec::bench
