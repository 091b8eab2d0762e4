// The process between the runner and a client. It makes the namespace and the listener, starts the client, reports
// each of the client's processes that ends, and kills them all when its channel closes. The channel closes however
// the runner ends, SIGKILL included, so no process is left behind.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "base/descriptor.h"
#include "transport/socket.h"

namespace pipespec::process {

struct SupervisorReport {
  enum class Kind : std::uint8_t {
    started,         // pid is the client's; the listener comes with this report
    cannot_isolate,  // for these three, value is the errno
    cannot_listen,
    cannot_execute,
    reaped,  // value is pid's wait status
  };
  Kind kind;
  pid_t pid = 0;
  int value = 0;
  bool last = false;  // reaped: none of the client's processes is left
};

// Call in a child that was just forked. The client's standard output and error go to `output`.
[[noreturn]] void supervise(char* const* command, bool isolate, int channel, int output);

// The runner's end. The error is operation_would_block, or another once the supervisor is gone.
base::Result<SupervisorReport> receive_report(const base::FileDescriptor& channel, base::FileDescriptor& listener);

}  // namespace pipespec::process
