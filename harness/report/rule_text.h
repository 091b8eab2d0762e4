// The catalogue as `pipespec rules` and docs/rules.md show it.
#pragma once

#include <string>

#include "rules/catalogue.h"

namespace pipespec::report {

std::string rule_list();
// The rule with that id, or the rules of that area. Throws std::runtime_error if there is none.
std::string rule_explanation(std::string_view id);
std::string rule_reference_markdown();

}  // namespace pipespec::report
