#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/documents.h"
#include "report/page.h"
#include "report/terminal.h"

namespace pipespec::report {
namespace {

using namespace page;  // NOLINT(google-build-using-namespace)

Data seconds_of(Duration duration) { return fmt::format("{:.3f}", std::chrono::duration<double>(duration).count()); }

// CI systems group failures by their message, so every case of a defect has the same one.
std::string titles_in(const Run& run, const CaseResult& result) {
  std::vector<std::string> titles;
  for (const Defect& defect : run.defects) {
    const auto fails_it = [&](Sighting one) {
      return &run.result(one) == &result && run.finding(one).level == rules::Level::must;
    };
    if (std::ranges::any_of(defect.sightings, fails_it)) titles.push_back(base::printable(defect.title));
  }
  return fmt::format("{}", fmt::join(titles, "; "));
}

Fields test_fields(const Run& run, const CaseResult& result) {
  const rules::Outcome& outcome = result.outcome;
  std::string findings;
  for (const rules::Finding& finding : outcome.findings)
    findings += finding_text(finding, run.is_known(result, finding));
  for (const rules::Unchecked& one : outcome.unchecked)
    findings += fmt::format("  not checked: {}: {}\n", one.rule->id, base::printable(one.reason));
  return {{"id", base::printable(result.id)},
          {"area", base::printable(result.id.substr(0, result.id.find('/')))},
          {"reason", text_of(outcome.reason)},
          {"again", result.again},
          {"seconds", seconds_of(result.duration)},
          {"titles", titles_in(run, result)},
          {"fails_anew", run.fails_anew(result)},
          {"fails_as_known", outcome.verdict == Verdict::fail && !run.fails_anew(result)},
          {"skipped", outcome.verdict == Verdict::skip},
          {"inconclusive", outcome.verdict == Verdict::inconclusive},
          {"findings", findings.empty() ? Data(false) : Data(findings)}};
}

Fields suite_fields(const Run& run, conversation::Profile profile) {
  Rows tests;
  std::size_t failures = 0;
  for (const CaseResult& result : run.cases) {
    if (result.profile != profile) continue;
    tests.emplace_back(test_fields(run, result));
    if (run.fails_anew(result)) ++failures;
  }
  return {{"profile", text_of(name_of(profile))},
          {"cases", tests},
          {"has_cases", !tests.empty()},
          {"tests", number_of(tests.size())},
          {"failures", number_of(failures)},
          {"errors", number_of(run.count(Verdict::inconclusive, profile))},
          {"skips", number_of(run.count(Verdict::skip, profile) + run.count(Verdict::fail, profile) - failures)}};
}

}  // namespace

std::string junit_report(const Run& run) {
  Rows suites;
  for (const conversation::Profile profile : run.profiles()) suites.emplace_back(suite_fields(run, profile));
  Rows defects;
  for (const Defect& defect : run.defects)
    defects.emplace_back(Fields{{"title", base::printable(defect.title)}, {"text", defect_text(run, defect)}});
  Rows stale;
  for (const std::string& line : base::printable_lines(stale_text(run))) stale.emplace_back(Fields{{"line", line}});
  return render("junit.mustache", {{"seconds", seconds_of(run.duration)},
                                   {"profiles", suites},
                                   {"has_defects", !defects.empty()},
                                   {"defects", defects},
                                   {"stale", stale}});
}

}  // namespace pipespec::report
