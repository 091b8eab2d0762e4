#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "bench/gate.h"
#include "bench/names.h"
#include "bench/table.h"

namespace pipespec::bench {
namespace {

std::vector<std::string> names_in(const Results& results) {
  std::vector<std::string> names;
  names.reserve(results.benchmarks.size());
  for (const Result& result : results.benchmarks) names.push_back(result.name);
  return names;
}

std::map<std::string_view, const Result*> by_name(const Results& results) {
  std::map<std::string_view, const Result*> index;
  for (const Result& result : results.benchmarks) index.emplace(result.name, &result);
  return index;
}

std::optional<Change> stored_change(const Times& base, const Times& changed, double risk) {
  if (!base.spread && !changed.spread) return unpaired_change(base.each, changed.each, risk);
  return unpaired_change(base.spread.value_or(spread_of(base.each)), changed.spread.value_or(spread_of(changed.each)),
                         risk);
}

void judge_times(Row& row, const Times& base, const Times& changed, double threshold, double benchmarks) {
  row.base_nanoseconds = median(base.each);
  row.new_nanoseconds = median(changed.each);
  row.time = stored_change(base, changed, gate_risk);
  if (!row.time) {
    row.note = "too few repetitions; run it with --benchmark_repetitions=20";
    return;
  }
  if (row.time->low > threshold) row.time = stored_change(base, changed, gate_risk / benchmarks);
  row.outcome = is_contended(row.name) ? contended_outcome_of(*row.time, threshold) : outcome_of(*row.time, threshold);
  // Load that lasts for most of one run looks like a slowdown, but seldom spoils the best repetition as well.
  const bool has_repetitions = !base.spread && !changed.spread;
  const double before = has_repetitions ? std::ranges::min(base.each) : *row.base_nanoseconds;
  const double after = has_repetitions ? std::ranges::min(changed.each) : *row.new_nanoseconds;
  if (row.outcome == Outcome::slower && after <= before * (1 + threshold)) {
    row.outcome = Outcome::unsure;
    row.note = has_repetitions ? "its best repetition is no slower" : "its median is no slower";
  }
}

// A figure of `bench cost`. Some costs move with the yardstick and some stay as they are, so it has to be slower by
// either reckoning. One with no yardstick is a real time, which load only adds to: its best has to be slower too.
void judge_cost(Row& row, const Result& base, const Result& changed, double threshold) {
  row.base_nanoseconds = median(base.times.each);
  row.new_nanoseconds = median(changed.times.each);
  row.time = unpaired_change(base.times.each, changed.times.each, gate_risk);
  if (!row.time) return;
  const auto outcome = [&](const Change& change) { return contended_outcome_of(change, threshold, base.drift); };
  row.outcome = outcome(*row.time);
  if (!base.yardstick.empty() && !changed.yardstick.empty()) {
    const double machine = median(changed.yardstick) / median(base.yardstick);
    const auto beside = [&](double change) { return ((1 + change) / machine) - 1; };
    const Change scaled{beside(row.time->estimate), beside(row.time->low), beside(row.time->high)};
    if (const Outcome second = outcome(scaled); second == Outcome::slower) {
      row.outcome = row.outcome == Outcome::slower ? second : Outcome::unsure;
    } else if (row.outcome <= Outcome::unsure) {
      row.outcome = second == Outcome::unsure ? second : Outcome::moved;
    } else if (row.outcome == Outcome::faster && second != Outcome::faster) {
      row.outcome = Outcome::same;
    }
    row.note = percent_text(scaled.estimate) + " against the yardstick";
  } else if (row.outcome <= Outcome::unsure &&
             std::ranges::min(changed.times.each) <= std::ranges::min(base.times.each) * (1 + threshold + base.drift)) {
    row.outcome = Outcome::moved;
    row.note = "its best repetition is within the drift";
  }
}

// Only then is time off the CPU a benchmark's own doing.
bool had_a_free_cpu(const Results& results) {
  return std::ranges::any_of(results.benchmarks, [](const Result& result) {
    return !result.failure && !uses_real_or_manual_time(result.name) &&
           !waits(median(result.times.each), median(result.real_times.each));
  });
}

void judge_real_times(Row& row, const Result& base, const Result& changed, double threshold, double benchmarks,
                      bool free_cpu) {
  const double own = median(changed.times.each);
  const double least_real = std::ranges::min(changed.real_times.each);
  if (!row.time || !waits(own, least_real)) return;
  Row real{.name = row.name};
  judge_times(real, base.real_times, changed.real_times, threshold, benchmarks);
  // Nobody benchmarks on a machine so busy that it stretches a run this much.
  constexpr double most_stretch_by_load = 10;
  if (real.time && !free_cpu && least_real < own * most_stretch_by_load) {
    if (real.time->estimate <= threshold + unseen_allowance) return;
    real.outcome = Outcome::unsure;
    real.note = "it waits longer, or the machine was busy";
  }
  prefer_if_worse(row, std::move(real), threshold);
}

}  // namespace

Comparison compare_results(const Results& base, const Results& changed, const GateOptions& options) {
  std::string caveat;
  if (base.machine != changed.machine) {
    caveat =
        base::printable(fmt::format("The results come from different machines: {} ({}) and {} ({}).", base.machine.name,
                                    base.machine.hardware, changed.machine.name, changed.machine.hardware));
    if (!options.across_machines) throw std::runtime_error(caveat + " --across-machines compares them all the same.");
  }
  std::vector<Row> rows = match_names(names_in(base), names_in(changed), options);
  const auto before = by_name(base);
  const auto after = by_name(changed);
  const auto count = static_cast<double>(rows.size());
  const bool free_cpu = had_a_free_cpu(changed);
  for (Row& row : rows) {
    if (row.outcome == Outcome::removed) continue;
    const Result& now = *after.at(row.name);
    if (row.outcome == Outcome::added) {
      if (now.failure) row.note = "it has no time: " + now.failure->why;
    } else if (const Result& then = *before.at(row.name); !note_failures(row, then.failure, now.failure)) {
      if (then.drift > 0) {
        judge_cost(row, then, now, options.threshold);
        continue;
      }
      judge_times(row, then.times, now.times, options.threshold, count);
      judge_real_times(row, then, now, options.threshold, count, free_cpu);
    }
  }
  Comparison comparison = conclude(std::move(rows), options);
  const bool in_doubt = caveat.empty() && comparison.rows.front().outcome == Outcome::slower &&
                        before.at(comparison.rows.front().name)->drift <= 0;
  comparison.caveat = in_doubt ? "A machine that changed speed between the two runs would look the same. Comparing the "
                                 "executables rules that out."
                               : caveat;
  return comparison;
}

}  // namespace pipespec::bench
