// `pipespec host`: the mock host that prints, and records, all that happens.
#pragma once

#include "base/cancellation.h"
#include "print/output.h"
#include "report/run.h"
#include "rules/status.h"
#include "transport/socket.h"

namespace pipespec::runner {

struct HostOptions {
  std::string file;  // empty: only the handshake
  std::string name{transport::default_socket_name};
  bool echo = false;
  std::string record_directory{};
  rules::Settings settings{};
};

// Serves until it is cancelled. A bad file, name or directory throws before it listens.
report::ExitStatus run_host(const HostOptions& options, const print::Output::Sink& out,
                            const base::Cancellation& cancellation);

}  // namespace pipespec::runner
