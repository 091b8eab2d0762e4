// The results that every report is made from, and the verdicts that follow from them.
#pragma once

#include "conversation/verdict.h"
#include "report/circumstances.h"
#include "report/known_failures.h"
#include "rules/outcome.h"

namespace pipespec::report {

using conversation::Verdict;

struct CaseResult {
  std::string id;
  conversation::Profile profile = conversation::Profile::core;
  std::string summary;
  std::string again;  // the command that repeats it
  rules::Outcome outcome;
  Duration duration{};
  Circumstances circumstances{};
  Duration least_duration{};  // that it would wait if all went well; a short case makes clear evidence
};

// One finding of one case, by their places in Run::cases and in that case's findings.
struct Sighting {
  std::size_t result;
  std::size_t finding;
  bool operator==(const Sighting&) const = default;
};

// One thing to fix, and every finding that comes of it.
struct Defect {
  std::string title;
  std::vector<Sighting> sightings;   // never empty
  std::vector<std::string> notes{};  // more lines of evidence, such as a short script
  bool spares_gatord = false;        // its rule harms gatord, but gatord does not do what brings it on

  // The one to show. It has the defect's level, and its case's command repeats the defect.
  Sighting clearest() const { return sightings.front(); }
};

// Something that the run did not show either way.
struct Untested {
  std::string_view what;  // "no verdict", "skipped" or "not checked"
  std::string reason;
  std::vector<const CaseResult*> cases;

  std::vector<std::string_view> ids() const;
};

struct LeftOut {
  std::string id;
  conversation::Profile profile;
};

enum class ExitStatus : std::uint8_t { kept = 0, broken = 1, no_verdict = 2 };

struct Run {
  std::string tested;  // the client's command, a library or a file
  bool is_subject = false;
  bool is_host = false;
  bool is_suite = false;  // `cases` and `left_out` are all the cases that there are
  double timeout_scale = 1;
  std::vector<CaseResult> cases;
  std::vector<LeftOut> left_out;  // cases of the suite that were not picked
  KnownFailures known;
  Duration duration{};
  std::vector<Defect> defects{};  // from find_defects(), once the cases are complete

  const CaseResult& result(Sighting one) const { return cases[one.result]; }
  const rules::Finding& finding(Sighting one) const { return result(one).outcome.findings[one.finding]; }
  // Each once, starting with the clearest sighting's.
  std::vector<std::string_view> cases_of(const Defect& defect) const;
  std::vector<std::string_view> rules_of(const Defect& defect) const;
  rules::Harmed harmed_by(const Defect& defect) const {
    return defect.spares_gatord ? rules::Harmed::other_hosts : finding(defect.clearest()).rule->harmed;
  }
  // Whether known failures cover all of it that has its level.
  bool is_known(const Defect& defect) const;

  bool is_known(const CaseResult& result, const rules::Finding& finding) const {
    return known.covers(finding.rule, result.id);
  }
  // Whether it broke a `must` rule that is not a known failure.
  bool fails_anew(const CaseResult& result) const;
  // The entries that had every chance to fail, and did not.
  std::vector<KnownFailure> stale_entries() const;
  ExitStatus exit_status() const;
  // With the cases that have the same reason together, and those without a verdict first.
  std::vector<Untested> untested() const;

  std::size_t count(Verdict verdict, std::optional<conversation::Profile> profile = std::nullopt) const;
  // "pass", "fail", "inconclusive", "partial" if it passed but cases were left out, or "not run". Known failures count.
  std::string_view verdict_of(conversation::Profile profile) const;
  // "12 passed, 1 failed"
  std::string tally(conversation::Profile profile) const;
  // "3 defects (2 must, 1 should)"
  std::string defect_tally() const;
  // Those that get a verdict. Only a client can have one for gatord.
  std::vector<conversation::Profile> profiles() const;
  // The first metadata that any case read.
  const wire::Metadata* client() const;
};

std::string_view pipespec_version();

}  // namespace pipespec::report
