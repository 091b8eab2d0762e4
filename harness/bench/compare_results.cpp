#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "bench/gate.h"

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

void judge_stored(Row& row, const Result& base, const Result& changed, double threshold, double benchmarks) {
  if (note_errors(row, base.error, changed.error)) return;
  row.base_nanoseconds = median(base.nanoseconds);
  row.new_nanoseconds = median(changed.nanoseconds);
  row.time = unpaired_change(base.nanoseconds, changed.nanoseconds, gate_risk);
  if (!row.time) {
    row.note = "too few repetitions; run it with --benchmark_repetitions=20";
    return;
  }
  if (row.time->low > threshold)
    row.time = unpaired_change(base.nanoseconds, changed.nanoseconds, gate_risk / benchmarks);
  row.outcome = outcome_of(*row.time, threshold);
  // Load that lasts for most of one run looks like a slowdown, but seldom spoils the best repetition as well.
  if (row.outcome == Outcome::slower &&
      std::ranges::min(changed.nanoseconds) <= std::ranges::min(base.nanoseconds) * (1 + threshold)) {
    row.outcome = Outcome::unsure;
    row.note = "its best repetition is no slower";
  }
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
  for (Row& row : rows) {
    if (row.outcome == Outcome::unsure)
      judge_stored(row, *before.at(row.name), *after.at(row.name), options.threshold, static_cast<double>(rows.size()));
    if (row.outcome == Outcome::added && after.at(row.name)->error)
      row.note = "it fails: " + *after.at(row.name)->error;
  }
  Comparison comparison = conclude(std::move(rows), options);
  const bool in_doubt = caveat.empty() && comparison.rows.front().outcome == Outcome::slower;
  comparison.caveat = in_doubt ? "A machine that changed speed between the two runs would look the same. Comparing the "
                                 "executables rules that out."
                               : caveat;
  return comparison;
}

}  // namespace pipespec::bench
