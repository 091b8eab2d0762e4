#include "bench/table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"

namespace pipespec::bench {
namespace {

using Cells = std::array<std::string, 7>;

Cells headings() { return {"Benchmark", "Base", "New", "Change", "Interval", "Instructions", "Verdict"}; }

std::string_view outcome_name(Outcome outcome) {
  switch (outcome) {
    case Outcome::slower: return "SLOWER";
    case Outcome::broken: return "BROKEN";
    case Outcome::unsure: return "unsure";
    case Outcome::accepted: return "accepted";
    case Outcome::moved: return "moved";
    case Outcome::failed: return "failed";
    case Outcome::added: return "new";
    case Outcome::removed: return "removed";
    case Outcome::faster: return "faster";
    case Outcome::skipped: return "skipped";
    case Outcome::same: break;
  }
  return "ok";
}

// `quote` makes a benchmark's own words harmless.
Cells cells_of(const Row& row, std::string (*quote)(std::string_view)) {
  return {quote(row.name),
          row.base_nanoseconds.transform(time_text).value_or(""),
          row.new_nanoseconds.transform(time_text).value_or(""),
          row.time ? percent_text(row.time->estimate) : "",
          row.time ? percent_text(row.time->low) + " to " + percent_text(row.time->high) : "",
          row.instructions.transform(percent_text).value_or(""),
          std::string(outcome_name(row.outcome)) + (row.in_real_time ? " in real time" : "") +
              (row.note.empty() ? "" : ": " + quote(row.note))};
}

std::string verdict_of(const Comparison& comparison) {
  std::map<Outcome, int> counts;
  for (const Row& row : comparison.rows) ++counts[row.outcome];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [outcome, count] : counts) parts.push_back(fmt::format("{} {}", count, outcome_name(outcome)));
  std::string_view verdict = comparison.exit_status() == 0 ? "No regression" : "Regression";
  if (comparison.exit_status() == 2) verdict = "No verdict";
  const bool needs_accepting = counts.contains(Outcome::removed) || counts.contains(Outcome::failed);
  return fmt::format("{} at a threshold of {:g}%: {}{}", verdict, 100 * comparison.threshold, fmt::join(parts, ", "),
                     needs_accepting ? ". A removed or failed benchmark passes only with --accept" : "");
}

// Only a code span keeps GitHub from making links and mentions.
std::string code_span(std::string_view text) {
  std::string span = "`";
  for (const char c : base::printable(text)) {
    if (c == '|') span += '\\';
    span += c == '`' ? '\'' : c;
  }
  return span + '`';
}

std::string markdown_table(std::span<const Row> rows) {
  std::string table = fmt::format("| {} |\n|---|--:|--:|--:|--:|--:|---|\n", fmt::join(headings(), " | "));
  for (const Row& row : rows) table += fmt::format("| {} |\n", fmt::join(cells_of(row, code_span), " | "));
  return table;
}

}  // namespace

std::string time_text(double nanoseconds) {
  double time = nanoseconds;
  for (const std::string_view unit : {"ns", "µs", "ms"}) {
    if (time < 999.5) return fmt::format("{:.{}f} {}", time, time < 9.995 ? 2 : int{time < 99.95}, unit);
    time /= 1000;
  }
  return fmt::format("{:.2f} s", time);
}

std::string percent_text(double change) { return change < 1000 ? fmt::format("{:+.1f}%", 100 * change) : "+∞"; }

std::string as_plain_text(const Comparison& comparison) {
  std::vector<Cells> lines{headings()};
  for (const Row& row : comparison.rows) lines.push_back(cells_of(row, base::printable));
  std::size_t width = 0;
  for (const Cells& cells : lines) width = std::max(width, cells[0].size());
  std::string text;
  for (const auto& [name, base, changed, change, interval, instructions, verdict] : lines) {
    text += fmt::format("{:{}} {:>9} {:>9} {:>8} {:>19} {:>12}  {}\n", name, width, base, changed, change, interval,
                        instructions, verdict);
  }
  if (!comparison.caveat.empty()) text += fmt::format("\n{}\n", comparison.caveat);
  return fmt::format("{}\n{}\n", text, verdict_of(comparison));
}

std::string as_markdown(const Comparison& comparison) {
  const auto& rows = comparison.rows;
  const auto quiet = std::ranges::lower_bound(rows, Outcome::skipped, {}, &Row::outcome);
  std::string text = fmt::format("**{}**\n", verdict_of(comparison));
  if (!comparison.caveat.empty()) text += fmt::format("\n{}\n", code_span(comparison.caveat));
  if (quiet != rows.begin()) text += "\n" + markdown_table({rows.begin(), quiet});
  if (quiet != rows.end()) {
    text += fmt::format("\n<details><summary>{} unchanged or skipped</summary>\n\n{}\n</details>\n", rows.end() - quiet,
                        markdown_table({quiet, rows.end()}));
  }
  return text;
}

}  // namespace pipespec::bench
