// Decides when the profiled program has ended, and how. It may have been started by a wrapper script, may have forked
// after it connected, or under --listen may not be ours at all.
#pragma once

#include "base/descriptor.h"
#include "conversation/ending.h"
#include "process/client_process.h"

namespace pipespec::process {

class ProgramWatch {
 public:
  // `process` is null when we did not start the program.
  ProgramWatch(ClientProcess* process, const base::FileDescriptor& connection, Duration wrapper_patience);

  const PeerProcess& peer() const { return peer_; }
  pollfd descriptor() const { return peer_ended_at_ == never ? peer_.descriptor() : pollfd{-1, 0, 0}; }

  std::optional<conversation::Ending> poll(Time now, bool connection_open);
  // While the process that connected has ended and it is not yet clear what that means: when it will be.
  Time undecided_until() const {
    return peer_ended_at_ == never || handed_over_ ? never : peer_ended_at_ + wrapper_patience_;
  }

 private:
  std::optional<conversation::Ending> decide(Time now, bool connection_open);
  std::optional<conversation::Ending> reaped(pid_t pid) const;

  ClientProcess* process_;
  PeerProcess peer_;
  Duration wrapper_patience_;
  bool command_ended_early_;  // it started the program in the background, so its status says nothing of the program
  Time peer_ended_at_ = never;
  conversation::Ending peer_ending_;
  bool handed_over_ = false;  // the process that connected has left the connection to a child
  std::map<pid_t, conversation::Ending> ended_before_handover_;
};

}  // namespace pipespec::process
