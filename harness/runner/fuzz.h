// `pipespec fuzz`: searches a client, keeps a script for each cause, and reports.
#pragma once

#include "report/run.h"
#include "runner/fuzz_search.h"
#include "runner/script_cases.h"

namespace pipespec::runner {

struct FuzzOptions {
  SearchOptions search;
  std::string out = "pipespec-findings";  // no file there is ever overwritten
  std::string known_failures;
  std::string json;
  std::vector<std::string> command;  // the client's
  Again again;
};

report::ExitStatus fuzz(const Converse& converse, const FuzzOptions& options, const Cancellation& cancellation);

}  // namespace pipespec::runner
