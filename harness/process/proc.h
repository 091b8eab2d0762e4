// What Linux tells of a process that need not be our child.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "conversation/ending.h"

namespace pipespec::process {

struct ProcessStat {
  char state;  // of its first thread, as in ps: 'T' is stopped, 'Z' has ended and is not yet reaped
  pid_t parent;
  pid_t group;
  unsigned threads;
  std::uint64_t started;  // in clock ticks since boot
  std::size_t resident_bytes;
  int wait_status;  // if it has ended; 0 too if it is another user's

  // The first thread may end before the others.
  bool ended() const { return (state == 'Z' || state == 'X') && threads <= 1; }
};

// Empty if there is no such process, or /proc hides it. Safe to call between fork and exec.
std::optional<ProcessStat> stat_of(pid_t pid);

// The process itself, its parent, and so on up. Only the first if it is gone or hidden.
std::vector<pid_t> lineage_of(pid_t pid);

// "process 412 (my-app)"
std::string process_text(pid_t pid);

// Calls `visit` with every process that /proc lists, and a number that changes when the pid is used again.
void for_each_process(const std::function<void(pid_t, ino_t)>& visit);

conversation::Ending ending_of(int wait_status);

}  // namespace pipespec::process
