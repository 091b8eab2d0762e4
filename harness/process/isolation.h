// A network namespace for each client, so that the protocol's fixed socket name clashes with nothing.
#pragma once

#include <sys/types.h>

#include <system_error>

namespace pipespec::process {

// Moves this process, which must have one thread, into a new network namespace with loopback up. Without the right
// to, it first makes a user namespace in which it keeps its ids. Safe to call between fork and exec.
std::error_code enter_network_namespace();

// Whether anything in that process's namespace has found no route, or nobody at a port.
bool network_failed(pid_t resident);

}  // namespace pipespec::process
