// The results that every report is made from, and the verdicts that follow from them.
#pragma once

#include "conversation/verdict.h"
#include "report/known_failures.h"
#include "rules/outcome.h"
#include "script/script.h"

namespace pipespec::report {

using conversation::Verdict;

struct CaseResult {
  std::string id;
  conversation::Profile profile = conversation::Profile::core;
  std::string summary;
  std::string again;  // the command that repeats it
  rules::Outcome outcome;
  Duration duration{};
};

struct LeftOut {
  std::string id;
  conversation::Profile profile;
};

enum class ExitStatus : std::uint8_t { kept = 0, broken = 1, no_verdict = 2 };

struct Run {
  std::string tested;  // the client's command, a library or a file
  bool is_subject = false;
  bool is_suite = false;  // `cases` and `left_out` are all the cases that there are
  double timeout_scale = 1;
  std::vector<CaseResult> cases;
  std::vector<LeftOut> left_out;  // cases of the suite that were not picked
  KnownFailures known;
  Duration duration{};

  bool is_known(const CaseResult& result, const rules::Finding& finding) const {
    return known.covers(finding.rule, result.id);
  }
  // Whether it broke a `must` rule that is not a known failure.
  bool fails_anew(const CaseResult& result) const;
  // The entries that had every chance to fail, and did not.
  std::vector<KnownFailure> stale_entries() const;
  ExitStatus exit_status() const;

  std::size_t count(Verdict verdict, std::optional<conversation::Profile> profile = std::nullopt) const;
  // "pass", "fail", "inconclusive", "partial" if it passed but cases were left out, or "not run". Known failures count.
  std::string_view verdict_of(conversation::Profile profile) const;
  // "12 passed, 1 failed"
  std::string tally(conversation::Profile profile) const;
  // The first metadata that any case read.
  const wire::Metadata* client() const;
};

inline constexpr conversation::Profile all_profiles[] = {conversation::Profile::core, conversation::Profile::robust};

std::string_view pipespec_version();

}  // namespace pipespec::report
