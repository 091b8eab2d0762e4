// Decides when the profiled program has ended, and how. It may have been started by a wrapper script, may have forked
// after it connected, or under --listen may not be ours at all.
#pragma once

#include "base/descriptor.h"
#include "conversation/ending.h"
#include "process/peer.h"
#include "process/program.h"

namespace pipespec::process {

class ProgramWatch {
 public:
  // `process` is null when we did not start the program.
  ProgramWatch(Program* process, const base::FileDescriptor& connection, Duration wrapper_patience);

  const PeerProcess& peer() const { return peer_; }
  // All of the program's processes. If we did not start it, they are the peer and its descendants.
  Family& family() { return process_ != nullptr ? process_->family() : peers_family_; }
  // How many bytes it has printed. Always 0 if we did not start it.
  std::uint64_t printed() const { return process_ != nullptr ? process_->printed() : 0; }

  // Call poll() when this is ready, and at least every 50 ms: an old kernel gives no descriptor.
  pollfd descriptor() const { return peer_ended_at_ == never ? peer_.descriptor() : pollfd{-1, 0, 0}; }
  std::optional<conversation::Ending> poll(Time now, bool connection_open);
  // While the process that connected has ended and it is not yet clear what that means: when it will be.
  Time undecided_until() const {
    return peer_ended_at_ == never || handed_over_ ? never : peer_ended_at_ + wrapper_patience_;
  }
  // Ask before a pass: why the program is not known to be alive, though poll() gave no ending. Empty if it is.
  std::string doubt(bool connection_open);

 private:
  std::optional<conversation::Ending> decide(Time now, bool connection_open);
  std::optional<conversation::Ending> reaped(pid_t pid) const;
  bool has_heir();

  Program* process_;
  PeerProcess peer_;
  Family peers_family_;
  Duration wrapper_patience_;
  bool command_ended_early_;  // it started the program in the background, so its status says nothing of the program
  Time peer_ended_at_ = never;
  conversation::Ending peer_ending_;
  bool handed_over_ = false;  // the process that connected has left the connection to a child
  std::map<pid_t, conversation::Ending> ended_before_handover_;
};

}  // namespace pipespec::process
