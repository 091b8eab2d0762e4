// The rules that one packet breaks by itself, whatever came before it. Each returns what could be read.
#pragma once

#include "rules/findings.h"
#include "rules/status.h"
#include "wire/timeline_directory.h"

namespace pipespec::rules {

std::optional<wire::Metadata> check_metadata(const wire::Frame& frame, Findings& findings, Layouts& layouts);
std::optional<CounterIndex> check_directory(const wire::Frame& frame, Findings& findings, Layouts& layouts);
std::optional<wire::TimelineDirectory> check_timeline_directory(const wire::Frame& frame, Findings& findings,
                                                                Layouts& layouts);
void check_timeline_string(const wire::Reader& body, const wire::Text& text, Findings& findings);

}  // namespace pipespec::rules
