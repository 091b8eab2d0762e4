// Writes a run's failures as a known-failures file.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "report/documents.h"

namespace pipespec::report {
namespace {

std::string entry_line(const KnownFailure& entry) {
  return fmt::format("{:<35} {}{}\n", entry.rule->id, entry.cases, entry.flaky ? " flaky" : "");
}

// A user's script may have any name. `?` stands for each byte that a glob or the file's syntax would misread.
std::string glob_for(std::string id) {
  const auto is_special = [](unsigned char c) {
    return std::isalnum(c) == 0 && !std::string_view("/+-._").contains(static_cast<char>(c));
  };
  std::ranges::replace_if(id, is_special, '?');
  return id;
}

bool breaks(const CaseResult& result, rules::RuleId rule) {
  return std::ranges::any_of(result.outcome.findings, [&](const rules::Finding& finding) {
    return finding.rule == rule && finding.level == rules::Level::must;
  });
}

// A fault in the handshake fails every case, and would fail each case that a later release adds.
bool fails_whole_suite(const Run& run, rules::RuleId rule) {
  return run.is_suite && run.left_out.empty() && std::ranges::all_of(run.cases, [&](const CaseResult& result) {
           return result.outcome.verdict == Verdict::skip || breaks(result, rule);
         });
}

}  // namespace

std::string known_failures_text(const Run& run) {
  std::string text = fmt::format("# Known failures of {}\nversion 1\n", base::printable(run.tested));
  std::vector<KnownFailure> kept = run.known.entries;
  for (const KnownFailure& stale : run.stale_entries()) std::erase(kept, stale);
  std::vector<KnownFailure> written;

  for (const Defect& defect : run.defects) {
    if (run.finding(defect.clearest()).level != rules::Level::must) continue;
    text += fmt::format("\n# {}.\n", base::printable(defect.title));
    for (const Sighting one : defect.sightings) {
      const rules::Finding& finding = run.finding(one);
      if (finding.level != rules::Level::must) continue;
      const std::string& id = run.result(one).id;
      // An entry that the user wrote stays as it is, with its glob and its `flaky`.
      const auto own = std::ranges::find_if(
          kept, [&](const KnownFailure& entry) { return entry.rule == finding.rule && entry.matches(id); });
      const KnownFailure entry =
          own != kept.end() ? *own
                            : KnownFailure{finding.rule, fails_whole_suite(run, finding.rule) ? "*" : glob_for(id)};
      if (std::ranges::count(written, entry) == 0) text += entry_line(written.emplace_back(entry));
    }
  }
  std::erase_if(kept, [&](const KnownFailure& entry) { return std::ranges::count(written, entry) != 0; });
  if (!kept.empty()) text += "\n# Known from earlier runs.\n";
  for (const KnownFailure& entry : kept) text += entry_line(entry);
  return text;
}

}  // namespace pipespec::report
