// The rules that one packet breaks by its content, whatever the host did. Each returns what could be read.
#pragma once

#include "rules/findings.h"
#include "rules/status.h"
#include "wire/timeline_directory.h"

namespace pipespec::rules {

std::optional<wire::Metadata> check_metadata(const wire::Frame& frame, Findings& findings, Layouts& layouts);
std::optional<CounterIndex> check_directory(const wire::Frame& frame, Findings& findings, Layouts& layouts);
void check_later_directory(const CounterIndex& before, const CounterIndex& now, Findings& findings);
std::optional<wire::TimelineDirectory> check_timeline_directory(const wire::Frame& frame, Findings& findings,
                                                                Layouts& layouts);
void check_timeline_size(const wire::Frame& frame, Findings& findings);
void check_timeline_string(const wire::Reader& body, const wire::Text& text, Findings& findings);

}  // namespace pipespec::rules
