// Runs a suite of cases side by side, whatever they test, and reports on them.
#pragma once

#include <functional>

#include "base/cancellation.h"
#include "conversation/verdict.h"
#include "report/defects.h"
#include "report/report_files.h"

namespace pipespec::certify {

struct Case {
  std::string id;
  conversation::Profile profile = conversation::Profile::core;
  std::string summary;
  std::string again;  // the command that repeats it
  // Called on one of several threads. An exception ends the whole run without a verdict.
  std::function<rules::Outcome()> run;
  Duration least_duration{};                               // longer cases start first
  std::function<report::Circumstances()> circumstances{};  // what it did to the program; asked after `run`
};

struct CertifyOptions {
  std::vector<std::string> filters;  // globs; none picks every case
  std::vector<std::string> excludes;
  std::optional<conversation::Profile> profile;
  std::function<std::vector<report::Defect>(const report::Run&)> find_defects = report::find_defects;
  bool verbose = false;   // a line for each case
  std::size_t jobs = 32;  // cases mostly wait, so this does not follow the number of cores
  std::string known_failures;
  report::ReportPaths reports;
  std::vector<std::string> inputs;  // files that no report may overwrite
};

// The cases that the options pick. The others go to `run.left_out`. Throws if a glob matches nothing.
std::vector<Case> pick_cases(std::vector<Case> cases, const CertifyOptions& options, report::Run& run);
void list_cases(std::vector<Case> cases, const CertifyOptions& options);

// Prints the terminal's report and writes the others. `run` says who is tested. Throws if it is cancelled.
report::ExitStatus certify(std::vector<Case> cases, const CertifyOptions& options, report::Run run,
                           const base::Cancellation& cancellation);

}  // namespace pipespec::certify
