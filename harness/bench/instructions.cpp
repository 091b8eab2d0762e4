// The two ways in which a Program counts the instructions of one iteration.
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <charconv>

#include "bench/program.h"
#include "bench/text.h"

namespace pipespec::bench {
namespace {

double number_at_end(std::string_view line) {
  std::uint64_t number = 0;
  const std::string_view word = line.substr(line.rfind(' ') + 1);
  std::from_chars(word.begin(), word.end(), number);
  return static_cast<double>(number);
}

// Counts an event in user space, in the programs that this process starts from now on.
class ChildCounter {
 public:
  ChildCounter(std::uint32_t type, std::uint64_t event) {
    perf_event_attr wanted{.type = type, .size = sizeof(perf_event_attr), .config = event};
    wanted.disabled = wanted.inherit = wanted.enable_on_exec = wanted.exclude_kernel = wanted.exclude_hv = 1;
    descriptor_ = static_cast<int>(syscall(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
  }
  ~ChildCounter() {
    if (exists()) close(descriptor_);
  }
  ChildCounter(const ChildCounter&) = delete;
  ChildCounter& operator=(const ChildCounter&) = delete;

  bool exists() const { return descriptor_ >= 0; }
  double total() const {
    std::uint64_t count = 0;
    return read(descriptor_, &count, sizeof(count)) == sizeof(count) ? static_cast<double>(count) : 0;
  }

 private:
  int descriptor_;
};

}  // namespace

std::optional<double> Program::instructions(const std::string& name) {
  const auto counted = count_with_perf(name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
  return counted ? counted : count_with_valgrind(name);
}

// The counter sees the whole process, so this takes a run of one iteration from a long one.
std::optional<double> Program::count_with_perf(const std::string& name, std::uint32_t type, std::uint64_t event) const {
  double events = 0;
  double iterations = 0;
  for (const auto& [seconds, sign] : {std::pair{"0", -1}, std::pair{"0.2", 1}}) {
    const ChildCounter counter(type, event);
    if (!counter.exists()) return std::nullopt;
    const auto ran = run(name, {std::string("--benchmark_min_time=") + seconds, "--v=2"});
    if (!ran) return std::nullopt;
    events += sign * counter.total();
    // Only the log tells of the trial runs that come before the reported one.
    for (const std::string_view line : lines_of(ran->log)) {
      if (line.contains("Running " + name + " for ")) iterations += sign * number_at_end(line);
    }
  }
  if (events <= 0 || iterations <= 0) return std::nullopt;
  return events / iterations;
}

// Callgrind writes one part for each timed loop. The last is the one that was reported.
std::optional<double> Program::count_with_valgrind(const std::string& name) const {
  const MemoryFile profile;
  const auto ran =
      run(name, {"--benchmark_min_time=0.02"},
          {"valgrind", "--tool=callgrind", "--trace-children=yes", "--callgrind-out-file=" + profile.path(),
           "--combine-dumps=yes", "--zero-before=benchmark::State::StartKeepRunning()",
           "--dump-after=benchmark::State::FinishKeepRunning()"});
  if (!ran || ran->result.iterations == 0) return std::nullopt;
  const std::string parts = profile.content();
  const std::size_t total = parts.find("\ntotals: ", parts.rfind("Trigger: --dump-after"));
  if (total == std::string::npos) return std::nullopt;
  return number_at_end(lines_of(std::string_view(parts).substr(total + 1)).front()) /
         static_cast<double>(ran->result.iterations);
}

}  // namespace pipespec::bench
