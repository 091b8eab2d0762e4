// The reports that go to files. docs/reports.md describes the JSON.
#pragma once

#include "report/run.h"

namespace pipespec::report {

std::string json_report(const Run& run);
std::string junit_report(const Run& run);
std::string html_report(const Run& run);
// A known-failures file that excuses this run's `must` findings, with a comment for each defect.
std::string known_failures_text(const Run& run);

}  // namespace pipespec::report
