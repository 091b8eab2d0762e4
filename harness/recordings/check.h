// `pipespec check`: applies the rules to a recording or a transcript.
#pragma once

#include "print/output.h"
#include "report/run.h"

namespace pipespec::recordings {

struct CheckOptions {
  std::string path;  // "-" is standard input
  std::string json{};
  std::string known_failures{};
};

// Throws if the file cannot be read to its end, or is past a limit; the findings up to there are printed first.
report::ExitStatus check_file(const CheckOptions& options, const print::Output::Sink& out);

}  // namespace pipespec::recordings
