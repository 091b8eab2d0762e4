// `pipespec dump`: prints a recording or a transcript.
#pragma once

#include "print/output.h"
#include "report/run.h"

namespace pipespec::recordings {

struct DumpOptions {
  std::string path;  // "-" is standard input
  bool json = false;
  bool hex = false;
};

// `complaints` gets what could not be read, and with JSON the layout too, so that `out` gets packets alone.
// The status is `broken` for a damaged or cut file, and `no_verdict` for a packet past a limit.
report::ExitStatus dump_file(const DumpOptions& options, const print::Output::Sink& out,
                             const print::Output::Sink& complaints);

}  // namespace pipespec::recordings
