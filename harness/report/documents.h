// The reports that go to files. docs/formats.md describes the JSON.
#pragma once

#include "report/run.h"

namespace pipespec::report {

std::string json_report(const Run& run);
std::string junit_report(const Run& run);
std::string html_report(const Run& run);

}  // namespace pipespec::report
