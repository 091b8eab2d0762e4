// What one input showed of a subject.
#pragma once

#include <algorithm>

#include "rules/finding.h"

namespace pipespec::subject {

struct Outcome {
  std::vector<rules::Finding> findings;
  bool judged = true;  // false if the input was beyond the subject's limits
};

inline bool breaks_a_must(const Outcome& outcome) {
  return std::ranges::count(outcome.findings, rules::Level::must, &rules::Finding::level) != 0;
}

inline Outcome not_judged() { return {.judged = false}; }
inline Outcome broke(rules::RuleId rule, std::string message) { return {{{rule, rule->level, std::move(message)}}}; }

}  // namespace pipespec::subject
