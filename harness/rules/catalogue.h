// The one list of rules, behind findings, `pipespec rules` and docs/rules.md.
#pragma once

#include <span>
#include <vector>

#include "rules/host_rules.h"
#include "rules/program_rules.h"
#include "rules/protocol_rules.h"
#include "rules/subject_rules.h"

namespace pipespec::rules {

inline constexpr std::span<const Rule> rule_tables[] = {protocol_rules, program_rules, host_rules, subject_rules};

// Null if there is no such rule.
constexpr const Rule* find_rule(std::string_view id) {
  for (const std::span<const Rule> table : rule_tables) {
    for (const Rule& rule : table) {
      if (rule.id == id) return &rule;
    }
  }
  return nullptr;
}

// A rule, named in code by its id. An id that is not in the catalogue does not compile.
class RuleId {
 public:
  consteval RuleId(const char* id) : rule_(&*find_rule(id)) { static_cast<void>(Level{rule_->level}); }
  constexpr RuleId(const Rule& rule) : rule_(&rule) {}

  constexpr const Rule& operator*() const { return *rule_; }
  constexpr const Rule* operator->() const { return rule_; }
  // By id: a subject's shared library has its own copy of the catalogue.
  constexpr bool operator==(const RuleId& other) const { return rule_->id == other.rule_->id; }

 private:
  const Rule* rule_;
};

inline std::vector<RuleId> all_rules() {
  std::vector<RuleId> all;
  for (const std::span<const Rule> table : rule_tables) all.insert(all.end(), table.begin(), table.end());
  return all;
}

}  // namespace pipespec::rules
