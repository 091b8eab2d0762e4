// The process between the harness and a program. It makes the namespace and the sockets in it, starts the program,
// reports each of its processes that ends, and ends them all when its channel closes. The channel closes however the
// harness ends, SIGKILL included, so no process is left behind.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>

#include "base/descriptor.h"
#include "process/program.h"

namespace pipespec::process {

struct SupervisorReport {
  enum class Kind : std::uint8_t {
    started,         // pid is the first process and value the supervisor; the listener comes with it
    connected,       // answers a byte sent on the channel; the socket comes with this report
    cannot_connect,  // for these four, value is the errno
    cannot_isolate,
    cannot_listen,
    cannot_execute,
    reaped,  // value is pid's wait status
    given,   // the other way, to a supervisor that a Spawner forks: a descriptor, and the time to end in milliseconds
  };
  Kind kind;
  pid_t pid = 0;
  int value = 0;
  bool last = false;               // reaped: none of the program's processes is left
  Session session = Session::own;  // given
};

struct SupervisorDescriptors {
  int channel;
  int input;   // for the program; /dev/null if negative
  int output;  // for what it prints, unless its Launch says otherwise
};

// Call in a child that was just forked. `body` runs in the program's first process, and returns only if exec fails.
[[noreturn]] void supervise(const std::function<void()>& body, const Launch& launch, SupervisorDescriptors descriptors);

// Call in a child that was just forked. For each channel that is given through `requests`, it forks a supervisor, which
// then takes the program's input and output from that channel.
[[noreturn]] void spawn_supervisors(const std::function<void()>& body, Launch launch, int requests);

void send_report(SupervisorReport report, int descriptor, int channel);

// The harness's end. The error is operation_would_block, or another once the supervisor is gone.
base::Result<SupervisorReport> receive_report(const base::FileDescriptor& channel, base::FileDescriptor& sent);

}  // namespace pipespec::process
