#include "report/rule_text.h"

#include "base/text.h"
#include "rules/findings.h"

namespace pipespec::report {
namespace {

// In the catalogue's order.
std::vector<std::string_view> areas() {
  std::vector<std::string_view> all;
  for (const rules::RuleId rule : rules::all_rules()) {
    const std::string_view area = rule->id.substr(0, rule->id.find('.'));
    if (std::ranges::count(all, area) == 0) all.push_back(area);
  }
  return all;
}

std::vector<rules::RuleId> rules_in(std::string_view area) {
  auto found = rules::all_rules();
  std::erase_if(found, [&](rules::RuleId rule) { return rule->id.substr(0, rule->id.find('.')) != area; });
  return found;
}

}  // namespace

std::string rule_list() {
  std::string text;
  for (const std::string_view area : areas()) {
    for (const rules::RuleId rule : rules_in(area))
      text += fmt::format("{:<36} {:<6} {}\n", rule->id, name_of(rule->level), rule->holds);
  }
  return text;
}

std::string rule_explanation(std::string_view id) {
  const rules::Rule* exact = rules::find_rule(id);
  std::string text;
  for (const rules::RuleId rule : exact != nullptr ? std::vector<rules::RuleId>{*exact} : rules_in(id)) {
    text += fmt::format("{} ({})\n  {}\n  Breaking it harms {}: {}.\n", rule->id, name_of(rule->level), rule->holds,
                        name_of(rule->harmed), rule->basis);
    if (rule->loss == rules::Loss::excuses)
      text += "  After the host has stalled this is a should, since the client may then drop whole packets.\n";
  }
  if (text.empty())
    throw std::runtime_error(base::quote(id) + " is not a rule or an area; `pipespec rules` lists them");
  return text;
}

std::string rule_reference_markdown() {
  std::string text =
      "# Rules\n\n"
      "`pipespec rules --markdown` writes this page from the catalogue in `harness/rules/`.\n\n"
      "A rule is `must` when breaking it costs a real host its connection or its data, harms the profiled program, or\n"
      "breaks a promise of the client's own version table. Otherwise it is `should`. Only a `must` finding fails a\n"
      "case. A rule marked † is reported as `should` while the client may drop whole packets, as when the host has\n"
      "stalled. The [gatord verdict](reports.md#the-verdict-for-gatord) counts only the rules that harm users of "
      "gatord\n"
      "or the program.\n";
  for (const std::string_view area : areas()) {
    text += fmt::format("\n## {}\n\n| Rule | Level | What holds | Harms | Basis |\n|---|---|---|---|---|\n", area);
    for (const rules::RuleId rule : rules_in(area)) {
      text +=
          fmt::format("| `{}` | {}{} | {} | {} | {} |\n", rule->id, name_of(rule->level),
                      rule->loss == rules::Loss::excuses ? " †" : "", rule->holds, name_of(rule->harmed), rule->basis);
    }
  }
  return text;
}

}  // namespace pipespec::report
