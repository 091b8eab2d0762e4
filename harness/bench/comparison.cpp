#include "bench/comparison.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>

#include "bench/names.h"

namespace pipespec::bench {
namespace {

bool name_matches(const std::string& glob, const std::string& name) {
  const auto matches = [&](const std::string& text) {
    return glob == text || fnmatch(glob.c_str(), text.c_str(), 0) == 0;
  };
  return matches(name) || matches(std::string(plain_name(name)));
}

}  // namespace

int Comparison::exit_status() const {
  using enum Outcome;
  const auto has = [&](auto... outcomes) {
    return std::ranges::any_of(rows, [&](const Row& row) { return ((row.outcome == outcomes) || ...); });
  };
  if (has(slower, broken)) return 1;
  return has(unsure, failed, removed) || !has(accepted, moved, faster, same) ? 2 : 0;
}

std::vector<Row> match_names(const std::vector<std::string>& base, const std::vector<std::string>& changed,
                             const GateOptions& options) {
  const std::set<std::string> in_base(base.begin(), base.end());
  std::set<std::string> seen;
  std::vector<Row> rows;
  const auto add = [&](const std::string& name, Outcome outcome) {
    if (name_matches(options.filter, name) && seen.insert(name).second) rows.push_back({name, outcome});
  };
  for (const std::string& name : changed) add(name, in_base.contains(name) ? Outcome::unsure : Outcome::added);
  for (const std::string& name : base) add(name, Outcome::removed);
  if (rows.empty()) throw std::runtime_error("no benchmark matches " + options.filter);
  return rows;
}

Outcome outcome_of(const Change& time, double threshold) {
  if (time.low > threshold) return Outcome::slower;
  if (time.high < -threshold) return Outcome::faster;
  return time.high <= threshold ? Outcome::same : Outcome::unsure;
}

Outcome contended_outcome_of(const Change& time, double threshold, double allowance) {
  const double allowed = threshold + allowance;
  if (time.low > allowed) return Outcome::slower;
  if (time.estimate > allowed || time.high > allowed - placement_allowance + contention_allowance)
    return Outcome::unsure;
  if (time.low > threshold) return Outcome::moved;
  return time.high < -threshold ? Outcome::faster : Outcome::same;
}

bool waits(double own_time, double real_time) {
  constexpr double disagreement_of_clocks = 0.02;
  return real_time > own_time * (1 + disagreement_of_clocks);
}

void prefer_if_worse(Row& row, Row real, double threshold) {
  if (!row.time || !real.time || real.time->estimate <= threshold) return;
  if (std::pair(real.outcome, -real.time->estimate) >= std::pair(row.outcome, -row.time->estimate)) return;
  row = std::move(real);
  row.in_real_time = true;
}

bool note_failures(Row& row, const std::optional<Failure>& base, const std::optional<Failure>& changed) {
  if (!base && !changed) return false;
  if (const auto& last = changed && changed->unsure ? changed : base; last && last->unsure) {
    const std::string note = (last == changed ? "not measured: " : "not measured in the base: ") + last->why;
    row = {.name = row.name, .outcome = Outcome::unsure, .note = note};
  } else if (!base) {
    row = {.name = row.name, .outcome = Outcome::broken, .note = changed->why};
  } else if (!changed) {
    const std::string note = (base->skipped ? "skipped in the base: " : "in the base only: ") + base->why;
    row = {.name = row.name, .outcome = base->skipped ? Outcome::added : Outcome::failed, .note = note};
  } else if (base == changed && base->skipped) {
    row = {.name = row.name, .outcome = Outcome::skipped, .note = base->why};
  } else {
    const std::string earlier = base == changed ? "" : "; in the base: " + base->why;
    row = {.name = row.name, .outcome = Outcome::failed, .note = "on both sides: " + changed->why + earlier};
  }
  return true;
}

Comparison conclude(std::vector<Row> rows, const GateOptions& options) {
  for (Row& row : rows) {
    if (row.outcome >= Outcome::accepted || row.outcome == Outcome::broken) continue;
    if (std::ranges::none_of(options.accepted, [&](const auto& glob) { return name_matches(glob, row.name); }))
      continue;
    if (row.outcome == Outcome::removed) row.note = "removed";
    row.outcome = Outcome::accepted;
  }
  std::ranges::stable_sort(rows, {}, &Row::outcome);
  return {options.threshold, std::move(rows), {}};
}

}  // namespace pipespec::bench
