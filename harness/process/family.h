// All the processes of one program, and the memory that they hold.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <vector>

namespace pipespec::process {

// All families share one reading of /proc, so asking is cheap, and a new process shows some 20 ms late.
class Family {
 public:
  Family() = default;
  // `first` and its descendants. One that was orphaned before it was seen is found only if `adopter` took it in.
  explicit Family(pid_t first, pid_t adopter = 0);

  // Those that have not ended, in rising order.
  std::vector<pid_t> pids();
  // Their resident bytes, added up. A page that two of them share counts twice.
  std::uint64_t memory();
  // The same measure against a limit, but with shared pages counted once: dear only when memory() is past the limit.
  bool holds_more_than(std::uint64_t bytes);

 private:
  pid_t adopter_ = 0;
  std::map<pid_t, std::uint64_t> members_;  // with ProcessStat::started, since a pid is used again
};

}  // namespace pipespec::process
