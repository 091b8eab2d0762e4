#include "report/run.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "host/skip_reason.h"
#include "report/defects.h"

namespace pipespec::report {
namespace {

template <class Name>
std::vector<std::string_view> each_once(const Defect& defect, Name name_of) {
  std::vector<std::string_view> names;
  for (const Sighting one : defect.sightings) {
    if (std::ranges::count(names, name_of(one)) == 0) names.push_back(name_of(one));
  }
  return names;
}

}  // namespace

std::string_view pipespec_version() { return PIPESPEC_VERSION; }

std::vector<std::string_view> Untested::ids() const {
  std::vector<std::string_view> all;
  all.reserve(cases.size());
  for (const CaseResult* result : cases) all.emplace_back(result->id);
  return all;
}

std::vector<std::string_view> Run::cases_of(const Defect& defect) const {
  return each_once(defect, [&](Sighting one) -> std::string_view { return result(one).id; });
}

std::vector<std::string_view> Run::rules_of(const Defect& defect) const {
  return each_once(defect, [&](Sighting one) { return finding(one).rule->id; });
}

bool Run::is_known(const Defect& defect) const {
  return std::ranges::all_of(defect.sightings, [&](Sighting one) {
    return finding(one).level < finding(defect.clearest()).level || is_known(result(one), finding(one));
  });
}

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
                result.outcome.reason == host::shared_listener_reason ||
                std::ranges::count(result.outcome.unchecked, entry.rule, &rules::Unchecked::rule) != 0 ||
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
  const bool nothing_tested = count(Verdict::skip) == cases.size();
  return nothing_tested || count(Verdict::inconclusive) != 0 ? ExitStatus::no_verdict : ExitStatus::kept;
}

std::vector<Untested> Run::untested() const {
  std::vector<Untested> all;
  const auto add = [&](std::string_view what, const std::string& reason, const CaseResult& result) {
    const auto same = std::ranges::find_if(
        all, [&](const Untested& one) { return one.what == what && gist_of(one.reason) == gist_of(reason); });
    (same != all.end() ? *same : all.emplace_back(what, reason)).cases.push_back(&result);
  };
  for (const Verdict verdict : {Verdict::inconclusive, Verdict::skip}) {
    for (const CaseResult& result : cases) {
      if (result.outcome.verdict == verdict)
        add(verdict == Verdict::skip ? "skipped" : "no verdict", result.outcome.reason, result);
    }
  }
  for (const CaseResult& result : cases) {
    for (const rules::Unchecked& one : result.outcome.unchecked)
      add("not checked", fmt::format("{}: {}", one.rule->id, one.reason), result);
  }
  return all;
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

std::string Run::defect_tally() const {
  if (defects.empty()) return "no defects";
  const auto musts = std::ranges::count_if(
      defects, [&](const Defect& defect) { return finding(defect.clearest()).level == rules::Level::must; });
  const auto old = std::ranges::count_if(defects, [&](const Defect& defect) { return is_known(defect); });
  return fmt::format("{} ({} must, {} should{})", base::counted(defects.size(), "defect"), musts,
                     std::ssize(defects) - musts, old != 0 ? fmt::format("; {} known", old) : "");
}

std::vector<conversation::Profile> Run::profiles() const {
  using enum conversation::Profile;
  const bool has_gatord = std::ranges::count(cases, gatord, &CaseResult::profile) +
                              std::ranges::count(left_out, gatord, &LeftOut::profile) !=
                          0;
  return has_gatord ? std::vector{core, robust, gatord} : std::vector{core, robust};
}

const wire::Metadata* Run::client() const {
  const auto found =
      std::ranges::find_if(cases, [](const CaseResult& result) { return result.outcome.client.has_value(); });
  return found != cases.end() ? &*found->outcome.client : nullptr;
}

}  // namespace pipespec::report
