#include "report/rule_text.h"

#include "base/text.h"
#include "rules/findings.h"

namespace pipespec::report {
namespace {

constexpr std::string_view areas[] = {"framing", "metadata", "handshake", "directory", "selection",
                                      "capture", "timeline", "survival",  "buffer"};

std::vector<rules::RuleId> rules_in(std::string_view area) {
  auto found = rules::all_rules();
  std::erase_if(found, [&](rules::RuleId rule) { return rule->id.substr(0, rule->id.find('.')) != area; });
  return found;
}

}  // namespace

std::string rule_list() {
  std::string text;
  for (const std::string_view area : areas) {
    for (const rules::RuleId rule : rules_in(area))
      text += fmt::format("{:<36} {:<6} {}\n", rule->id, name_of(rule->level), rule->holds);
  }
  return text;
}

std::string rule_explanation(std::string_view id) {
  const rules::Rule* exact = rules::find_rule(id);
  std::string text;
  for (const rules::RuleId rule : exact != nullptr ? std::vector<rules::RuleId>{*exact} : rules_in(id)) {
    text += fmt::format("{} ({})\n  {}\n  Basis: {}.\n", rule->id, name_of(rule->level), rule->holds, rule->basis);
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
      "A rule is `must` when breaking it makes a real host drop the connection or get wrong or no data, or harms the\n"
      "profiled program. Otherwise it is `should`. Only a `must` finding fails a case. A rule marked † is reported as\n"
      "`should` once the host has stalled, since a client may then drop whole packets.\n";
  for (const std::string_view area : areas) {
    text += fmt::format("\n## {}\n\n| Rule | Level | What holds | Basis |\n|---|---|---|---|\n", area);
    for (const rules::RuleId rule : rules_in(area)) {
      text += fmt::format("| `{}` | {}{} | {} | {} |\n", rule->id, name_of(rule->level),
                          rule->loss == rules::Loss::excuses ? " †" : "", rule->holds, rule->basis);
    }
  }
  return text;
}

}  // namespace pipespec::report
