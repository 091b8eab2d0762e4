// `pipespec fuzz`: searches a client, keeps a script for each cause, and reports.
#pragma once

#include "certify/script_cases.h"
#include "report/run.h"
#include "search/search.h"

namespace pipespec::search {

struct FuzzOptions {
  SearchOptions search;
  std::string out = "pipespec-findings";  // no file there is ever overwritten
  std::string known_failures;
  std::string json;
  std::vector<std::string> command;  // the client's
  certify::Again again;
};

report::ExitStatus fuzz(const Converse& converse, const FuzzOptions& options, const base::Cancellation& cancellation);

}  // namespace pipespec::search
