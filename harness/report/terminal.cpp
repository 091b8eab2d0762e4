#include "report/terminal.h"

#include <fmt/ranges.h>

#include <map>
#include <system_error>

#include "base/text.h"
#include "rules/findings.h"

namespace pipespec::report {
namespace {

std::string headline(const rules::Finding& finding, bool known) {
  return fmt::format("  {} ({}{}): {}{}\n", finding.rule->id, name_of(finding.level), known ? ", known" : "",
                     fmt::join(base::printable_lines(finding.message), "\n    "),
                     finding.count > 1 ? fmt::format(" ({} times)", finding.count) : "");
}

std::string advice_text(const Run& run) {
  struct Advice {
    const CaseResult* result;
    const rules::Finding* finding;
    std::size_t cases = 0;
  };
  std::map<std::string_view, Advice> by_rule;
  for (const CaseResult& result : run.cases) {
    for (const rules::Finding& finding : result.outcome.findings) {
      if (finding.level == rules::Level::should)
        ++by_rule.try_emplace(finding.rule->id, Advice{&result, &finding}).first->second.cases;
    }
  }
  std::string text;
  for (const auto& [id, advice] : by_rule) {
    text +=
        fmt::format("\nNOTE in {}, such as {}\n{}  again: {}\n", base::counted(advice.cases, "case"),
                    base::printable(advice.result->id),
                    finding_text(*advice.finding, run.is_known(*advice.result, *advice.finding)), advice.result->again);
  }
  return text;
}

}  // namespace

std::string place_text(const rules::Place& place) {
  return fmt::format("packet {} ({}), byte {}", place.packet, name_of(place.type), place.byte);
}

std::string finding_text(const rules::Finding& finding, bool known) {
  std::string text = headline(finding, known);
  if (finding.place) {
    const rules::Place& place = *finding.place;
    const Bytes marked =
        Bytes(place.excerpt).subspan(std::min<std::size_t>(place.byte - place.excerpt_at, place.excerpt.size()));
    const Bytes shown = marked.first(std::min<std::size_t>({place.size, marked.size(), 16}));
    text += fmt::format("    {}{}{:02x}\n", place_text(place), shown.empty() ? "" : ": ", fmt::join(shown, " "));
  }
  if (finding.ending) {
    const std::vector<std::string> lines = base::printable_lines(finding.ending->output);
    for (const std::string& line : std::span(lines).last(std::min<std::size_t>(lines.size(), 8)))
      text += "    | " + line + '\n';
  }
  const bool excused = finding.level != finding.rule->level;
  return text + fmt::format("    {}\n", excused ? "not a must here, since it may be harmless or not the client's doing"
                                                : finding.rule->basis);
}

std::string Terminal::paint(std::string_view text, Verdict verdict) const {
  constexpr int colours[] = {32, 31, 36, 33};  // in the order of Verdict
  return colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", colours[std::to_underlying(verdict)], text) : std::string(text);
}

std::string Terminal::case_text(const Run& run, const CaseResult& result) {
  constexpr std::string_view labels[] = {"pass", "FAIL", "skip", "INCONCLUSIVE"};
  const rules::Outcome& outcome = result.outcome;
  const std::string id = base::printable(result.id);
  if (outcome.verdict == Verdict::fail && !run.fails_anew(result)) {
    std::vector<std::string_view> broken;
    for (const rules::Finding& finding : outcome.findings) {
      if (finding.level == rules::Level::must) broken.push_back(finding.rule->id);
    }
    return fmt::format("{} {}: {}\n", paint("known", Verdict::skip), id, fmt::join(broken, ", "));
  }
  std::string text = fmt::format("{} {}{}{}\n", paint(labels[std::to_underlying(outcome.verdict)], outcome.verdict), id,
                                 outcome.reason.empty() ? "" : ": ", base::printable_block(outcome.reason));
  for (const rules::Finding& finding : outcome.findings) {
    if (finding.level != rules::Level::must) continue;
    const std::string full = finding_text(finding, run.is_known(result, finding));
    text += shown_.insert(full).second ? full : headline(finding, run.is_known(result, finding));
  }
  if (outcome.verdict == Verdict::fail || outcome.verdict == Verdict::inconclusive)
    text += "  again: " + result.again + '\n';
  return text;
}

std::string stale_text(const Run& run) {
  std::string text;
  for (const KnownFailure& entry : run.stale_entries()) {
    text += base::printable(fmt::format("FAIL {}:{}: {} no longer fails in {}; remove the entry, or mark it flaky",
                                        run.known.path, entry.line, entry.rule->id, entry.cases)) +
            '\n';
  }
  return text;
}

std::string Terminal::summary_text(const Run& run) const {
  std::string text = advice_text(run) + '\n' + stale_text(run);
  for (const conversation::Profile profile : all_profiles) {
    const std::string_view verdict = run.verdict_of(profile);
    const Verdict colour = verdict == "pass"   ? Verdict::pass
                           : verdict == "fail" ? Verdict::fail
                                               : Verdict::inconclusive;
    text += fmt::format("{:<7} {} ({})\n", fmt::format("{}:", name_of(profile)), paint(verdict, colour),
                        run.tally(profile));
  }
  return text + fmt::format("{} in {}\n", base::counted(run.cases.size(), "case"), base::duration_text(run.duration));
}

void print_now(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  }
}

}  // namespace pipespec::report
