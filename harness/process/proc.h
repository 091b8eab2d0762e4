// What Linux tells of a process that need not be our child.
#pragma once

#include <sys/types.h>

#include <optional>

#include "base/descriptor.h"
#include "conversation/ending.h"
#include "rules/finding.h"
#include "transport/socket.h"

namespace pipespec::process {

struct ProcessStat {
  char state;  // as in ps: 'T' is stopped, 'Z' has ended and is not yet reaped
  pid_t parent;
  std::size_t resident_bytes;
  int wait_status;  // for 'Z'
};

// Empty if there is no such process. Safe to call between fork and exec.
std::optional<ProcessStat> stat_of(pid_t pid);

conversation::Ending ending_of(int wait_status);

// The process that made a connection.
class PeerProcess {
 public:
  explicit PeerProcess(const base::FileDescriptor& socket);

  pid_t pid() const { return pid_; }  // 0 if it is outside our PID namespace
  // Readable once it has ended.
  pollfd descriptor() const { return {handle_.get(), POLLIN, 0}; }
  bool ended() const;
  // How it ended. Once another process has reaped it, only Linux 6.15 and later can say.
  conversation::Ending ending() const;

 private:
  pid_t pid_ = 0;
  base::FileDescriptor handle_;
  bool gone_at_once_ = false;
};

}  // namespace pipespec::process
