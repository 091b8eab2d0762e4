#include "bench/comparison.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "bench/results.h"

namespace pipespec::bench {
namespace {

bool name_matches(const std::string& glob, const std::string& name) {
  return glob == name || fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

}  // namespace

int Comparison::exit_status() const {
  using enum Outcome;
  const auto has = [&](auto... outcomes) {
    return std::ranges::any_of(rows, [&](const Row& row) { return ((row.outcome == outcomes) || ...); });
  };
  if (has(slower, broken)) return 1;
  return has(unsure) || !has(accepted, moved, faster, same) ? 2 : 0;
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

bool note_errors(Row& row, const std::optional<std::string>& base, const std::optional<std::string>& changed) {
  if (!base && !changed) return false;
  row = {.name = row.name, .outcome = base ? Outcome::failed : Outcome::broken};
  if (base == changed && base->starts_with("skipped")) {
    row.outcome = Outcome::skipped;
    return true;
  }
  row.note = !changed ? "in the base only: " + *base : (base ? "on both sides: " : "") + *changed;
  return true;
}

Comparison conclude(std::vector<Row> rows, const GateOptions& options) {
  for (Row& row : rows) {
    const bool in_doubt = row.outcome == Outcome::slower || row.outcome == Outcome::unsure;
    if (is_contended(row.name) && row.new_nanoseconds) {
      row.outcome = Outcome::contended;
      row.note.clear();
    } else if (in_doubt &&
               std::ranges::any_of(options.accepted, [&](const auto& glob) { return name_matches(glob, row.name); })) {
      row.outcome = Outcome::accepted;
    }
  }
  std::ranges::stable_sort(rows, {}, &Row::outcome);
  return {options.threshold, std::move(rows), {}};
}

}  // namespace pipespec::bench
