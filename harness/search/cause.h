// One fault of a client, and how it is told from another.
#pragma once

#include "rules/outcome.h"
#include "search/edits.h"
#include "search/trigger.h"

namespace pipespec::search {

// Whether breaking the rule ends the program. Such a rule has a finding for each cause; any other has one in all.
bool is_fatal(rules::RuleId rule);

// Whether the rule says that the stream has lost its framing. Which of these shows depends on the bytes that follow.
bool loses_framing(rules::RuleId rule);
// Whether one fault may break either rule.
inline bool alike(rules::RuleId a, rules::RuleId b) { return a == b || (loses_framing(a) && loses_framing(b)); }

// Those that may be causes of their own, and do not only follow from another or from the host's stall.
std::vector<rules::Finding> own_findings(std::vector<rules::Finding> findings);

// The line of a dead program's output that says most, with its numbers taken out. Empty if there is none.
std::string last_words(const rules::Finding& finding);

struct Cause {
  rules::Finding finding;
  Lines lines;  // without the profile
  Trigger trigger;
  std::vector<Act> acts;  // of the lines, as they are
  bool shrunk = false;    // false if the time ran out first
  unsigned runs = 0;      // of the lines as they are
  unsigned failures = 0;

  bool flaky() const { return failures < runs; }
  bool certain() const { return shrunk && runs != 0 && !flaky(); }
  // The trigger's name for a death; the rule's id for anything else.
  std::string name() const;
  // Whether `other`, which was found later, is this one again.
  bool explains(const Cause& other) const;
  // Whether `other` shows the same fault better.
  bool yields_to(const Cause& other) const;
};

}  // namespace pipespec::search
