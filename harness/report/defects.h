// From findings to defects: one entry for each thing to fix. docs/reports.md says how they are told apart.
#pragma once

#include "report/run.h"

namespace pipespec::report {

// Every finding is in exactly one defect. The gravest comes first.
std::vector<Defect> find_defects(const Run& run);

// For a command that tells causes apart by itself.
void sort_gravest_first(std::vector<Defect>& defects, const Run& run);
// "The program dies (SIGPIPE) when the host hangs up", from a finding and "the host hangs up", which may be empty.
std::string title_of(const rules::Finding& finding, std::string_view when);

// A death or a hang-up says nothing of its cause, so only the circumstances can tell two of them apart.
bool is_vague(const rules::Finding& finding);
// Equal for findings that look the same from outside. What a program printed counts only if it chose to end: before
// any other signal its last line is whatever it happened to be logging.
std::string symptom_of(const rules::Finding& finding);
// Among the findings of one case, the one that `index` only follows from, or else `index`.
std::size_t origin_of(std::span<const rules::Finding> findings, std::size_t index);

// The line of a dead program's output that says most about its death. Empty if there is none.
std::string last_words(const rules::Finding& finding);
// A text without its numbers, addresses and punctuation, which differ from run to run.
std::string gist_of(std::string_view text);

}  // namespace pipespec::report
