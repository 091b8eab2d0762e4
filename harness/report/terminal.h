// The report that a person reads in a terminal or a CI log.
#pragma once

#include "report/run.h"

namespace pipespec::report {

// Whether standard output is a terminal that takes colours.
bool wants_colour();

// "packet 2 (counter directory), byte 196"
std::string place_text(const rules::Place& place);
// Who is harmed, and how.
std::string harm_text(const rules::Finding& finding);
std::string harm_text(const Run& run, const Defect& defect);
// What broke, where and why it matters, as indented lines.
std::string finding_text(const rules::Finding& finding, bool known = false);

// The one line for what a case, a file or a connection came to: "FAIL: 1 must, 0 should", or "pass NAME".
std::string verdict_line(const rules::Outcome& outcome, std::string_view name = {}, bool known = false,
                         bool colour = false);

// A title, the clearest evidence, the harm, the cases, and the command that repeats it. One line if it is known.
std::string defect_text(const Run& run, const Defect& defect, bool colour = false);
// Every defect, what was not tested, and the known failures that no longer fail.
std::string defects_text(const Run& run, bool colour = false);
// The same, and then the verdict for each profile.
std::string summary_text(const Run& run, bool colour = false);

// A line for each known failure that no longer fails.
std::string stale_text(const Run& run);

// Writes to standard output at once. Throws std::system_error if it cannot.
void print_now(std::string_view text);

// Shows on standard error that a run is getting on: in a line that is redrawn on a terminal, and now and then in a log.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(std::string_view text);
  // Call this before printing anything else.
  void clear() const;

 private:
  bool interactive_;
  Time logged_at_;
};

}  // namespace pipespec::report
