#include "report/known_failures.h"

#include <fnmatch.h>

#include "base/text.h"
#include "rules/findings.h"

namespace pipespec::report {

bool glob_matches(const std::string& glob, const std::string& text) {
  return fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

bool KnownFailure::matches(const std::string& case_id) const { return glob_matches(cases, case_id); }

bool KnownFailures::covers(rules::RuleId rule, const std::string& case_id) const {
  return std::ranges::any_of(entries,
                             [&](const KnownFailure& entry) { return entry.rule == rule && entry.matches(case_id); });
}

std::expected<std::vector<KnownFailure>, base::TextError> parse_known_failures(std::string_view text) {
  const auto lines = base::lines_of(text);
  if (!lines) return std::unexpected(lines.error());
  std::vector<KnownFailure> entries;
  for (const auto& [number, words] : *lines) {
    const auto mistake = [number](std::string message) {
      return std::unexpected(base::TextError{number, std::move(message)});
    };
    if (words[0] == "version") {
      if (words.size() != 2 || words[1] != "1") return mistake("this pipespec reads version 1 of known failures");
      continue;
    }
    const rules::Rule* rule = rules::find_rule(words[0]);
    if (rule == nullptr) return mistake(base::quote(words[0]) + " is not a rule; `pipespec rules` lists them");
    const bool flaky = words.size() == 3 && words[2] == "flaky";
    if (words.size() != (flaky ? 3 : 2) || words[1] == "flaky")
      return mistake("an entry is a rule, a glob of cases such as *, and optionally `flaky`");
    entries.push_back({*rule, std::string(words[1]), flaky, number});
  }
  return entries;
}

KnownFailures load_known_failures(const std::string& path) {
  if (path.empty()) return {};
  auto entries = parse_known_failures(base::read_text(path));
  if (!entries) throw std::runtime_error(entries.error().in(path));
  return {path, std::move(*entries)};
}

}  // namespace pipespec::report
