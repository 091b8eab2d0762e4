// `pipespec fuzz`: searches a program, keeps a script for each cause, and reports.
#pragma once

#include "certify/script_cases.h"
#include "report/report_files.h"
#include "search/search.h"

namespace pipespec::search {

struct FuzzOptions {
  SearchOptions search;
  std::string out = "pipespec-findings";  // no file there is ever overwritten
  std::string known_failures;
  report::ReportPaths reports;       // only `json` and `known_failures`
  std::vector<std::string> command;  // the program's
  certify::Again again;
};

report::ExitStatus fuzz(Side& side, const Converse& converse, const FuzzOptions& options,
                        const base::Cancellation& cancellation);

}  // namespace pipespec::search
