// The report that a person reads in a terminal or a CI log.
#pragma once

#include <set>

#include "report/run.h"

namespace pipespec::report {

// "packet 2 (counter directory), byte 196"
std::string place_text(const rules::Place& place);

// What broke, where and why it matters, as indented lines.
std::string finding_text(const rules::Finding& finding, bool known = false);

class Terminal {
 public:
  explicit Terminal(bool colour) : colour_(colour) {}

  // A line for the case, and its `must` findings. One that an earlier case has shown in full gets a line.
  std::string case_text(const Run& run, const CaseResult& result);
  // Each `should` rule once, stale known failures, and the verdict for each profile.
  std::string summary_text(const Run& run) const;

 private:
  std::string paint(std::string_view text, Verdict verdict) const;

  bool colour_;
  std::set<std::string> shown_;
};

// A line for each known failure that no longer fails.
std::string stale_text(const Run& run);

// Writes to standard output at once. Throws std::system_error if it cannot.
void print_now(std::string_view text);

}  // namespace pipespec::report
