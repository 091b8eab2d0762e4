// `pipespec relay`: joins a real client to the real host that is listening, and judges both.
#pragma once

#include "base/cancellation.h"
#include "print/output.h"
#include "report/run.h"
#include "rules/status.h"
#include "transport/socket.h"
#include "transport/socket_connection.h"

namespace pipespec::runner {

struct RelayOptions {
  std::vector<std::string> command;
  std::string name{transport::default_socket_name};  // the host's; the client always finds the default
  transport::TrustedUsers trusted{};
  bool verbose = false;
  std::string record_directory{};
  rules::Settings settings{};
};

// Until the program ends, which a cancellation asks it to. With no host or no namespaces it throws, and starts nothing.
report::ExitStatus run_relay(const RelayOptions& options, const print::Output::Sink& out,
                             const base::Cancellation& cancellation);

}  // namespace pipespec::runner
