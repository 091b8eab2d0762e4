// Runs a suite of cases side by side, whatever they test, and reports on them.
#pragma once

#include <functional>

#include "base/cancellation.h"
#include "conversation/verdict.h"
#include "report/report_files.h"

namespace pipespec::certify {

struct Case {
  std::string id;
  conversation::Profile profile = conversation::Profile::core;
  std::string summary;
  std::string again;  // the command that repeats it
  // Called on one of several threads. An exception ends the whole run without a verdict.
  std::function<rules::Outcome()> run;
  Duration least_duration{};  // longer cases start first
};

struct CertifyOptions {
  std::vector<std::string> filters;  // globs; none picks every case
  std::optional<conversation::Profile> profile;
  std::size_t jobs = 16;  // cases mostly wait, so this does not follow the number of cores
  std::string known_failures;
  report::ReportPaths reports;
  std::vector<std::string> inputs;  // files that no report may overwrite
};

// Prints the terminal's report and writes the others. `run` says who is tested. Throws if it is cancelled.
report::ExitStatus certify(std::vector<Case> cases, const CertifyOptions& options, report::Run run,
                           const base::Cancellation& cancellation);

}  // namespace pipespec::certify
