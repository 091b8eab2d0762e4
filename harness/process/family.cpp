#include "process/family.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <mutex>
#include <string>

#include "base/clock.h"
#include "process/proc.h"

namespace pipespec::process {
namespace {

// Who is whose child, for the whole machine: many kernels are built without /proc/PID/task/TID/children.
class ParentTable {
 public:
  std::vector<pid_t> children_of(pid_t parent) {
    const std::scoped_lock lock(mutex_);
    if (base::now() >= stale_at_) refresh();
    std::vector<pid_t> children;
    for (auto [at, end] = children_.equal_range(parent); at != end; ++at) children.push_back(at->second);
    return children;
  }

 private:
  struct Entry {
    ino_t inode = 0;
    pid_t parent = 0;
  };

  // Only a new process is read, and one whose parent has gone.
  void refresh() {
    constexpr Duration least_life = std::chrono::milliseconds(20);
    constexpr int rests_per_reading = 50;  // so a machine with thousands of processes gives this 2% of a core
    const Time start = cpu_time();
    std::map<pid_t, Entry> listed;
    for_each_process([&](pid_t pid, ino_t inode) { listed.emplace_hint(listed.end(), pid, Entry{inode}); });
    children_.clear();
    for (auto& [pid, entry] : listed) {
      const auto old = entries_.find(pid);
      const bool holds = old != entries_.end() && old->second.inode == entry.inode &&
                         (old->second.parent == 0 || listed.contains(old->second.parent));
      entry.parent = holds ? old->second.parent : stat_of(pid).value_or(ProcessStat{}).parent;
      children_.emplace(entry.parent, pid);
    }
    const bool first = entries_.empty();
    entries_ = std::move(listed);
    stale_at_ = base::now() + std::max(least_life, first ? Duration{} : (cpu_time() - start) * rests_per_reading);
  }

  static Time cpu_time() { return base::now(CLOCK_THREAD_CPUTIME_ID); }

  std::mutex mutex_;
  Time stale_at_{};
  std::map<pid_t, Entry> entries_;
  std::multimap<pid_t, pid_t> children_;
};

// Its resident bytes, with each shared page divided among those that share it.
std::uint64_t share_of_memory(pid_t pid) {
  std::ifstream file(fmt::format("/proc/{}/smaps", pid));
  std::uint64_t kibibytes = 0;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("Pss:")) kibibytes += std::stoull(line.substr(4));
  }
  return kibibytes << 10;
}

std::uint64_t resident_bytes_of(pid_t pid) { return stat_of(pid).value_or(ProcessStat{}).resident_bytes; }

}  // namespace

Family::Family(pid_t first, pid_t adopter) : adopter_(adopter) {
  if (const auto stat = stat_of(first)) members_[first] = stat->started;
}

std::vector<pid_t> Family::pids() {
  static ParentTable table;
  std::vector<pid_t> waiting = adopter_ != 0 ? table.children_of(adopter_) : std::vector<pid_t>();
  for (const auto& member : members_) waiting.push_back(member.first);
  std::map<pid_t, std::uint64_t> found;
  std::vector<pid_t> live;
  while (!waiting.empty()) {
    const pid_t pid = waiting.back();
    waiting.pop_back();
    const auto stat = found.contains(pid) ? std::nullopt : stat_of(pid);
    if (!stat || (members_.contains(pid) && members_[pid] != stat->started)) continue;
    found[pid] = stat->started;
    if (!stat->ended()) live.push_back(pid);
    std::ranges::copy(table.children_of(pid), std::back_inserter(waiting));
  }
  members_ = std::move(found);
  std::ranges::sort(live);
  return live;
}

std::uint64_t Family::memory() {
  std::uint64_t bytes = 0;
  for (const pid_t pid : pids()) bytes += resident_bytes_of(pid);
  return bytes;
}

bool Family::holds_more_than(std::uint64_t bytes) {
  if (memory() <= bytes) return false;
  std::uint64_t shares = 0;
  for (const pid_t pid : pids()) {
    if (resident_bytes_of(pid) > bytes) return true;
    shares += share_of_memory(pid);
  }
  return shares > bytes;
}

}  // namespace pipespec::process
