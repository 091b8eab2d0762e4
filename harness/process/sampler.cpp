#include "process/sampler.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "base/clock.h"
#include "base/descriptor.h"
#include "process/proc.h"

namespace pipespec::process {
namespace {

using conversation::Resource;

// Empty if the kernel has no such file, or the thread has just ended.
std::string thread_file(pid_t process, pid_t thread, std::string_view name) {
  constexpr std::size_t longest = 8192;  // `status` grows with the number of CPUs
  std::array<char, longest> text;
  const base::FileDescriptor file(
      open(fmt::format("/proc/{}/task/{}/{}", process, thread, name).c_str(), O_RDONLY | O_CLOEXEC));
  const ssize_t size = file ? read(file.get(), text.data(), text.size()) : 0;
  return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

std::string status_field(const std::string& status, std::string_view label) {
  const std::size_t at = status.find(label);
  if (at == std::string::npos) return {};
  return status.substr(at + label.size(), status.find('\n', at + 1) - at - label.size());
}

std::vector<pid_t> numbers_in(pid_t process, std::string_view folder) {
  std::vector<pid_t> numbers;
  DIR* entries = opendir(fmt::format("/proc/{}/{}", process, folder).c_str());
  if (entries == nullptr) return numbers;
  while (const dirent* entry = readdir(entries)) {
    if (entry->d_name[0] != '.') numbers.push_back(static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10)));
  }
  closedir(entries);
  return numbers;
}

}  // namespace

conversation::ThreadSample Sampler::look_at(pid_t process, pid_t id) const {
  const std::string times = thread_file(process, id, "schedstat");
  char* rest = nullptr;
  conversation::ThreadSample thread{.id = id, .cpu = Duration(std::strtoll(times.c_str(), &rest, 10))};
  thread.queued = Duration(std::strtoll(rest, nullptr, 10));

  // Most threads sleep most of the time, and `status` is the dear file.
  const auto last = last_.find(id);
  const bool known = last != last_.end();
  if (known && thread.cpu != Duration{} && thread.cpu == last->second.cpu && !last->second.waits_in.empty())
    return last->second;

  const std::string status = thread_file(process, id, "status");
  thread.name = status_field(status, "Name:\t");
  thread.runnable = status_field(status, "\nState:\t").starts_with('R');
  thread.sleeps = std::strtoll(status_field(status, "\nvoluntary_ctxt_switches:\t").c_str(), nullptr, 10);
  if (known && !thread.runnable && thread.sleeps == last->second.sleeps)
    thread.waits_in = thread_file(process, id, "wchan");
  if (thread.waits_in == "0") thread.waits_in.clear();
  return thread;
}

std::optional<conversation::Sample> Sampler::take(Family& family, pid_t main) {
  // Past this many, threads are only counted: looking at each would take the CPU from the program.
  constexpr std::size_t most_threads = 1024;
  conversation::Sample sample{.main_thread = main};
  for (const pid_t pid : family.pids()) {
    const auto stat = stat_of(pid);
    if (!stat) continue;
    sample.held.of(Resource::memory) += static_cast<std::int64_t>(stat->resident_bytes);
    sample.held.of(Resource::address_space) +=
        std::strtoll(thread_file(pid, pid, "statm").c_str(), nullptr, 10) * getpagesize();
    sample.held.of(Resource::threads) += stat->threads;
    sample.held.of(Resource::descriptors) += std::ssize(numbers_in(pid, "fd"));
    if (clockid_t clock{}; clock_getcpuclockid(pid, &clock) == 0) sample.cpu += base::now(clock);
    for (const pid_t thread : numbers_in(pid, "task")) {
      if (sample.threads.size() < most_threads) sample.threads.push_back(look_at(pid, thread));
    }
  }
  last_.clear();
  for (const conversation::ThreadSample& thread : sample.threads) last_.emplace(thread.id, thread);
  return sample.threads.empty() ? std::nullopt : std::optional(std::move(sample));
}

}  // namespace pipespec::process
