// The process at the other end of a connection, which need not be our child.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "base/descriptor.h"
#include "conversation/ending.h"

namespace pipespec::process {

// The process that connected, or that listens. 0 if it is outside our PID namespace.
pid_t peer_of(const base::FileDescriptor& socket);

class PeerProcess {
 public:
  explicit PeerProcess(const base::FileDescriptor& socket);

  pid_t pid() const { return pid_; }
  // Whether ended() can tell.
  bool visible() const { return handle_ || started_; }
  // Readable once it has ended. There is none before Linux 5.3.
  pollfd descriptor() const { return {handle_.get(), POLLIN, 0}; }
  bool ended() const;
  // How it ended. Once another process has reaped it, only Linux 6.15 and later can say.
  conversation::Ending ending() const;

 private:
  pid_t pid_;
  base::FileDescriptor handle_;
  std::optional<std::uint64_t> started_;  // tells it from a later process with its pid
};

}  // namespace pipespec::process
