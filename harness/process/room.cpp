#include "process/room.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <limits>
#include <string>

namespace pipespec::process {
namespace {

std::uint64_t available_memory() {
  std::uint64_t bytes = std::numeric_limits<std::uint64_t>::max();
  std::ifstream memory("/proc/meminfo");
  for (std::string word; memory >> word;) {
    if (std::uint64_t kibibytes = 0; word == "MemAvailable:" && memory >> kibibytes) bytes = kibibytes << 10;
  }
  // A container sees its own group at the root: version 2, and then version 1.
  for (const char* path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::uint64_t limit = 0; std::ifstream(path) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace

Footprint footprint_of(Family& family) {
  Footprint footprint;
  for (const pid_t pid : family.pids()) {
    std::uint64_t mapped = 0;
    std::uint64_t resident = 0;
    std::uint64_t of_files = 0;
    if (std::ifstream(fmt::format("/proc/{}/statm", pid)) >> mapped >> resident >> of_files)
      footprint.memory += (resident - of_files) * static_cast<std::uint64_t>(getpagesize());
    clockid_t clock{};
    timespec used{};
    if (clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0)
      footprint.cpu += std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec);
  }
  return footprint;
}

std::size_t room_for_copies(std::uint64_t memory_of_each) {
  constexpr std::uint64_t overhead = 2 << 20;  // its supervisor, and our buffers for it
  constexpr rlim_t descriptors_of_each = 8;    // its channel, input, output, sockets, pidfd and transcript
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  // A quarter is left for growth, and for the machine's other work.
  const std::uint64_t by_memory = available_memory() / 4 * 3 / (memory_of_each + overhead);
  return static_cast<std::size_t>(std::min<std::uint64_t>(by_memory, descriptors.rlim_cur / descriptors_of_each));
}

std::size_t usable_cores() {
  cpu_set_t cpus{};
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? static_cast<std::size_t>(CPU_COUNT(&cpus)) : 1;
}

}  // namespace pipespec::process
