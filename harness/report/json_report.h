// The JSON report as a value, for a command that adds fields to it. docs/reports.md describes it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "report/run.h"

namespace pipespec::report {

nlohmann::ordered_json json_of(const Run& run);
std::string json_text(const nlohmann::ordered_json& json);

}  // namespace pipespec::report
