#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "bench/gate.h"
#include "bench/names.h"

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
  row.outcome = (is_contended(row.name) ? contended_outcome_of : outcome_of)(*row.time, threshold);
  // Load that lasts for most of one run looks like a slowdown, but seldom spoils the best repetition as well.
  const bool has_repetitions = !base.spread && !changed.spread;
  const double before = has_repetitions ? std::ranges::min(base.each) : *row.base_nanoseconds;
  const double after = has_repetitions ? std::ranges::min(changed.each) : *row.new_nanoseconds;
  if (row.outcome == Outcome::slower && after <= before * (1 + threshold)) {
    row.outcome = Outcome::unsure;
    row.note = has_repetitions ? "its best repetition is no slower" : "its median is no slower";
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
      judge_times(row, then.times, now.times, options.threshold, count);
      judge_real_times(row, then, now, options.threshold, count, free_cpu);
    }
  }
  Comparison comparison = conclude(std::move(rows), options);
  const bool in_doubt = caveat.empty() && comparison.rows.front().outcome == Outcome::slower;
  comparison.caveat = in_doubt ? "A machine that changed speed between the two runs would look the same. Comparing the "
                                 "executables rules that out."
                               : caveat;
  return comparison;
}

}  // namespace pipespec::bench
