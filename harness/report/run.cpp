#include "report/run.h"

#include <fmt/format.h>

#include <algorithm>

namespace pipespec::report {

std::string_view pipespec_version() { return PIPESPEC_VERSION; }

bool Run::fails_anew(const CaseResult& result) const {
  return std::ranges::any_of(result.outcome.findings, [&](const rules::Finding& finding) {
    return finding.level == rules::Level::must && !is_known(result, finding);
  });
}

std::vector<KnownFailure> Run::stale_entries() const {
  std::vector<KnownFailure> stale;
  for (const KnownFailure& entry : known.entries) {
    bool ran = false;
    bool excused =
        entry.flaky || std::ranges::any_of(left_out, [&](const LeftOut& one) { return entry.matches(one.id); });
    for (const CaseResult& result : cases) {
      if (!entry.matches(result.id)) continue;
      const auto& findings = result.outcome.findings;
      ran = true;
      excused = excused || result.outcome.verdict == Verdict::inconclusive ||
                std::ranges::find(findings, entry.rule, &rules::Finding::rule) != findings.end();
    }
    if ((ran || (is_suite && left_out.empty())) && !excused) stale.push_back(entry);
  }
  return stale;
}

ExitStatus Run::exit_status() const {
  if (std::ranges::any_of(cases, [&](const CaseResult& result) { return fails_anew(result); }) ||
      !stale_entries().empty())
    return ExitStatus::broken;
  return count(Verdict::inconclusive) != 0 ? ExitStatus::no_verdict : ExitStatus::kept;
}

std::size_t Run::count(Verdict verdict, std::optional<conversation::Profile> profile) const {
  return std::ranges::count_if(cases, [&](const CaseResult& result) {
    return result.outcome.verdict == verdict && result.profile == profile.value_or(result.profile);
  });
}

std::string_view Run::verdict_of(conversation::Profile profile) const {
  if (count(Verdict::fail, profile) != 0) return "fail";
  if (count(Verdict::inconclusive, profile) != 0) return "inconclusive";
  if (count(Verdict::pass, profile) == 0) return "not run";
  return std::ranges::find(left_out, profile, &LeftOut::profile) != left_out.end() ? "partial" : "pass";
}

std::string Run::tally(conversation::Profile profile) const {
  std::string text = fmt::format("{} passed", count(Verdict::pass, profile));
  const auto add = [&](std::size_t number, std::string_view what) {
    if (number != 0) text += fmt::format(", {} {}", number, what);
  };
  const auto anew = static_cast<std::size_t>(
      std::ranges::count_if(cases, [&](const CaseResult& r) { return r.profile == profile && fails_anew(r); }));
  add(anew, "failed");
  add(count(Verdict::fail, profile) - anew, "failed as known");
  add(count(Verdict::inconclusive, profile), "inconclusive");
  add(count(Verdict::skip, profile), "skipped");
  add(std::ranges::count(left_out, profile, &LeftOut::profile), "left out");
  return text;
}

const wire::Metadata* Run::client() const {
  const auto found =
      std::ranges::find_if(cases, [](const CaseResult& result) { return result.outcome.client.has_value(); });
  return found != cases.end() ? &*found->outcome.client : nullptr;
}

}  // namespace pipespec::report
