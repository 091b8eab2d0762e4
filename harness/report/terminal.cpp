#include "report/terminal.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>

#include "base/clock.h"
#include "base/text.h"
#include "report/defects.h"

namespace pipespec::report {
namespace {

constexpr std::size_t screen_lines = 60;
constexpr std::size_t screen_columns = 120;
// Rare enough that a default run logs at most one line, and often enough for a CI system that kills silent jobs.
constexpr Duration log_interval = std::chrono::seconds(15);

enum class Colour : std::uint8_t { red = 31, green = 32, yellow = 33, cyan = 36 };

std::string paint(std::string_view text, Colour colour, bool wanted) {
  return wanted ? fmt::format("\x1b[1;{}m{}\x1b[0m", std::to_underlying(colour), text) : std::string(text);
}

// "a, b and 5 more", in about `room` columns.
std::string some_of(std::span<const std::string_view> names, std::size_t room) {
  std::string text = base::printable(names.front());
  std::size_t shown = 1;
  for (; shown < names.size() && text.size() + names[shown].size() < room; ++shown)
    text += ", " + base::printable(names[shown]);
  return shown == names.size() ? text : fmt::format("{} and {} more", text, names.size() - shown);
}

// The finding itself, its bytes, and the lines of a dead program's output up to its last words.
std::string evidence_text(const rules::Finding& finding, bool known, std::size_t output_lines) {
  std::string text = fmt::format("  {} ({}{}): {}{}\n", finding.rule->id, name_of(finding.level),
                                 known ? ", known" : "", fmt::join(base::printable_lines(finding.message), "\n    "),
                                 finding.count > 1 ? fmt::format(" ({} times)", finding.count) : "");
  if (finding.place) {
    const rules::Place& place = *finding.place;
    const Bytes marked =
        Bytes(place.excerpt).subspan(std::min<std::size_t>(place.byte - place.excerpt_at, place.excerpt.size()));
    const Bytes shown = marked.first(std::min<std::size_t>({place.size, marked.size(), 16}));
    text += fmt::format("    {}{}{:02x}\n", place_text(place), shown.empty() ? "" : ": ", fmt::join(shown, " "));
  }
  std::vector<std::string> lines = base::printable_lines(finding.ending ? finding.ending->output : "");
  lines.erase(std::find(lines.rbegin(), lines.rend(), last_words(finding)).base(), lines.end());
  for (const std::string& line : std::span(lines).last(std::min(lines.size(), output_lines)))
    text += "    | " + line + '\n';
  return text;
}

// Of a defect that is known in part, the news is the rest.
Sighting news_in(const Run& run, const Defect& defect) {
  return *std::ranges::find_if(defect.sightings, [&](Sighting one) {
    return run.finding(one).level == run.finding(defect.clearest()).level &&
           !run.is_known(run.result(one), run.finding(one));
  });
}

std::string headline_of(const Run& run, const Defect& defect, bool colour) {
  const bool must = run.finding(defect.clearest()).level == rules::Level::must;
  return fmt::format("{} {}", paint(must ? "FAIL" : "NOTE", must ? Colour::red : Colour::yellow, colour),
                     base::printable(defect.title));
}

// The same entry in four lines, for a long list.
std::string brief_text(const Run& run, const Defect& defect, bool colour) {
  if (run.is_known(defect) || !defect.notes.empty()) return defect_text(run, defect, colour);
  const Sighting shown = news_in(run, defect);
  const rules::Finding& finding = run.finding(shown);
  const std::string evidence = evidence_text(finding, false, 0);
  const std::string words = last_words(finding);
  return fmt::format("{} ({})\n{}{}{}\n  {}\n  again: {}\n", headline_of(run, defect, colour),
                     some_of(run.cases_of(defect), 0), evidence.substr(0, evidence.find('\n')),
                     words.empty() ? "" : " |", words.empty() ? "" : ' ' + words, harm_text(run, defect),
                     run.result(shown).again);
}

std::string untested_text(const Run& run, bool colour) {
  constexpr std::size_t most_reasons = 6;
  const std::vector<Untested> all = run.untested();
  std::string text;
  for (const Untested& one : std::span(all).first(std::min(all.size(), most_reasons))) {
    const CaseResult& first = *one.cases.front();
    const bool unsure = first.outcome.verdict == Verdict::inconclusive;
    text += fmt::format("{}: {} ({})\n", paint(one.what, unsure ? Colour::yellow : Colour::cyan, colour),
                        fmt::join(base::printable_lines(one.reason), "\n    "), some_of(one.ids(), screen_columns / 3));
    if (unsure && !first.again.empty()) text += "  again: " + first.again + '\n';
  }
  if (all.size() > most_reasons)
    text += fmt::format("not tested for {} more; --verbose shows each case\n",
                        base::counted(all.size() - most_reasons, "reason"));
  return text;
}

}  // namespace

bool wants_colour() { return isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr; }

std::string place_text(const rules::Place& place) {
  return fmt::format("packet {} ({}), byte {}", place.packet, name_of(place.type), place.byte);
}

std::string harm_text(const rules::Finding& finding) {
  if (finding.level == finding.rule->level)
    return fmt::format("harms {}: {}", name_of(finding.rule->harmed), finding.rule->basis);
  return fmt::format("not a must here, since {}", finding.excuse.empty() ? "it may be harmless" : finding.excuse);
}

std::string harm_text(const Run& run, const Defect& defect) {
  const rules::Finding& finding = run.finding(defect.clearest());
  if (!defect.spares_gatord || finding.level != finding.rule->level) return harm_text(finding);
  return fmt::format("harms {}: a host that does this loses data, though no gatord case does it",
                     name_of(run.harmed_by(defect)));
}

std::string finding_text(const rules::Finding& finding, bool known) {
  return fmt::format("{}    {}\n", evidence_text(finding, known, 8), harm_text(finding));
}

std::string verdict_line(const rules::Outcome& outcome, std::string_view name, bool known, bool colour) {
  constexpr std::pair<std::string_view, Colour> labels[] = {
      {"pass", Colour::green}, {"FAIL", Colour::red}, {"skip", Colour::cyan}, {"no verdict", Colour::yellow}};
  const auto [label, ink] = known && outcome.verdict == Verdict::fail
                                ? std::pair<std::string_view, Colour>("failed as known", Colour::cyan)
                                : labels[std::to_underlying(outcome.verdict)];
  const auto musts = std::ranges::count(outcome.findings, rules::Level::must, &rules::Finding::level);
  std::string detail = base::printable_block(outcome.reason);
  if (detail.empty() && (name.empty() || !outcome.findings.empty()))
    detail = fmt::format("{} must, {} should", musts, std::ssize(outcome.findings) - musts);
  return fmt::format("{}{}{}{}{}\n", paint(label, ink, colour), name.empty() ? "" : " ", base::printable(name),
                     detail.empty() ? "" : ": ", detail);
}

std::string defect_text(const Run& run, const Defect& defect, bool colour) {
  const std::string title = base::printable(defect.title);
  const std::vector<std::string_view> cases = run.cases_of(defect);
  if (run.is_known(defect))
    return fmt::format("{} {} ({})\n", paint("known", Colour::cyan, colour), title, some_of(cases, 0));

  const Sighting shown = news_in(run, defect);
  std::string text = headline_of(run, defect, colour) + '\n';
  text += evidence_text(run.finding(shown), false, 2);
  for (const std::string& note : defect.notes) text += "  " + base::printable(note) + '\n';
  const std::size_t rules = run.rules_of(defect).size();
  return text + fmt::format("  {}\n  cases: {}{}\n  again: {}\n", harm_text(run, defect),
                            some_of(cases, screen_columns * 2 / 3),
                            rules > 1 ? fmt::format(", under {} rules", rules) : "", run.result(shown).again);
}

std::string defects_text(const Run& run, bool colour) {
  constexpr std::size_t lines_of_verdicts = 6;
  const std::string rest = untested_text(run, colour) + stale_text(run);
  std::string tight;
  std::string spaced;
  std::string brief;
  for (const Defect& defect : run.defects) {
    const std::string text = defect_text(run, defect, colour);
    tight += text;
    brief += brief_text(run, defect, colour);
    spaced += run.is_known(defect) ? text : text + '\n';
  }
  const auto fits = [&](const std::string& text) {
    return static_cast<std::size_t>(std::ranges::count(text + rest, '\n')) + lines_of_verdicts <= screen_lines;
  };
  return (fits(spaced) ? spaced : fits(tight) ? tight : brief) + rest;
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

std::string summary_text(const Run& run, bool colour) {
  std::string text = defects_text(run, colour);
  if (!text.empty() && !text.ends_with("\n\n")) text += '\n';
  for (const conversation::Profile profile : run.profiles()) {
    const std::string_view verdict = run.verdict_of(profile);
    const Colour ink = verdict == "pass" ? Colour::green : verdict == "fail" ? Colour::red : Colour::yellow;
    text += fmt::format("{:<7} {} ({})\n", fmt::format("{}:", name_of(profile)), paint(verdict, ink, colour),
                        run.tally(profile));
  }
  const bool nothing_tested = run.count(Verdict::skip) == run.cases.size();
  return text + fmt::format("{} in {}: {}\n", base::counted(run.cases.size(), "case"),
                            base::duration_text(run.duration),
                            nothing_tested ? "every case was skipped, so there is no verdict" : run.defect_tally());
}

void print_now(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  }
}

Progress::Progress() : interactive_(isatty(STDERR_FILENO) != 0), logged_at_(base::now()) {}

void Progress::show(std::string_view text) {
  if (!interactive_ && base::now() - logged_at_ < log_interval) return;
  logged_at_ = base::now();
  clear();
  static_cast<void>(std::fputs(fmt::format("{}{}", text, interactive_ ? "" : "\n").c_str(), stderr));
}

void Progress::clear() const {
  if (interactive_) static_cast<void>(std::fputs("\r\x1b[K", stderr));
}

}  // namespace pipespec::report
