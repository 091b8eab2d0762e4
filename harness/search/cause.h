// One fault of a program, and how it is told from another. docs/fuzzing-clients.md explains it with examples.
#pragma once

#include <mutex>

#include "report/run.h"
#include "search/side.h"

namespace pipespec::search {

// Any fault may end, freeze or swell the program, so such a rule has a cause for each trigger. Another has one in all.
bool harms_program(const rules::Finding& finding);

struct Cause {
  rules::Finding finding;
  script::Commands commands;
  Trigger trigger{};
  bool shrunk = false;  // false if the time ran out first
  unsigned runs = 0;    // of the commands as they are, alone and without haste
  unsigned failures = 0;

  bool flaky() const { return failures < runs; }
  bool certain() const { return shrunk && runs != 0 && !flaky(); }
  // The trigger's name if it harms the program, and else the rule's id.
  std::string name() const;
};

// The indices of those that one fix is likely to cure together, each group with its clearest first.
std::vector<std::vector<std::size_t>> group_into_defects(std::span<const Cause> causes);

// The causes found so far. Any thread may call any method.
class KnownCauses {
 public:
  // False if it is known already.
  bool add(const Cause& cause);

  bool has_symptom(const rules::Finding& finding) const;
  // Whether a script with these acts is known to fail like this.
  bool explain(const rules::Finding& finding, std::span<const Act> acts) const;
  // Chance blurs the trigger of a failure that is hard to repeat, so only its symptom can tell whether it is new.
  bool explain_flaky(const rules::Finding& finding) const;
  // The first command that completes a trigger which always harms the program or, unless `bold`, which breaks a `must`.
  std::optional<std::size_t> to_avoid(std::span<const Act> acts, bool bold) const;

 private:
  bool any(const std::function<bool(const Cause&)>& test) const;

  mutable std::mutex mutex_;
  std::vector<Cause> causes_;
};

}  // namespace pipespec::search
