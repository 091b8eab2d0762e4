// The two ways in which a Program counts the instructions of one iteration.
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "base/text_lines.h"
#include "bench/names.h"
#include "bench/program.h"

namespace pipespec::bench {
namespace {

// The number after each `marker` that ends its line with one.
std::vector<double> numbers_after(std::string_view marker, std::string_view text) {
  std::vector<double> numbers;
  for (const std::string_view line : base::split_lines(text)) {
    const std::size_t at = line.find(marker);
    if (at == std::string_view::npos) continue;
    if (const auto number = base::parse_number(line.substr(at + marker.size())))
      numbers.push_back(static_cast<double>(*number));
  }
  return numbers;
}

// The iterations of each timed loop. The results leave out the trial loops, and under aggregates all of them.
constexpr const char* log_each_loop = "--v=2";
std::vector<double> loops_in(std::string_view log, const std::string& name) {
  return numbers_after("Running " + name + " for ", log);
}

// Counts an event in user space, in the programs that this process starts from now on.
class ChildCounter {
 public:
  ChildCounter(std::uint32_t type, std::uint64_t event) {
    perf_event_attr wanted{.type = type, .size = sizeof(perf_event_attr), .config = event};
    wanted.disabled = wanted.inherit = wanted.enable_on_exec = wanted.exclude_kernel = wanted.exclude_hv = 1;
    descriptor_.reset(static_cast<int>(syscall(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC)));
  }

  bool exists() const { return static_cast<bool>(descriptor_); }
  double total() const {
    std::uint64_t count = 0;
    return read(descriptor_.get(), &count, sizeof(count)) == sizeof(count) ? static_cast<double>(count) : 0;
  }

 private:
  base::FileDescriptor descriptor_;
};

}  // namespace

std::optional<double> Program::instructions(const std::string& name) {
  if (plain_name(name) != name) return std::nullopt;  // no filter runs it without its namesakes
  const auto counted = count_with_perf(name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
  return counted ? counted : count_with_valgrind(name);
}

// The counter sees the whole process, so this takes a run of one iteration from a long one.
std::optional<double> Program::count_with_perf(const std::string& name, std::uint32_t type, std::uint64_t event,
                                               double seconds) const {
  struct Count {
    double events = 0;
    double iterations = 0;
    double loops = 0;
  };
  const auto count_for = [&](double least) -> Count {
    const ChildCounter counter(type, event);
    if (!counter.exists()) return {};
    const auto ran = run(name, {"--benchmark_min_time=" + std::to_string(least), log_each_loop});
    if (!ran) return {};
    const auto loops = loops_in(ran->log, name);
    return {counter.total(), std::reduce(loops.begin(), loops.end()), static_cast<double>(loops.size())};
  };
  const Count brief = count_for(0);
  if (brief.iterations == 0) return std::nullopt;
  const Count full = count_for(seconds);
  // A benchmark's set-up runs again before each loop, and costs at most what the brief run did.
  constexpr double largest_share_of_set_up = 0.1;
  if (full.iterations <= brief.iterations ||
      brief.events / brief.loops * full.loops >= largest_share_of_set_up * full.events)
    return std::nullopt;
  return (full.events - brief.events) / (full.iterations - brief.iterations);
}

// Callgrind writes one part for each timed loop.
std::optional<double> Program::count_with_valgrind(const std::string& name) const {
  // Reading the clocks takes some 200 instructions, which would show in a loop that was cut short of this.
  constexpr double fewest_instructions = 50'000;
  constexpr int most_tries = 4;
  for (int tries = 0; tries < most_tries; ++tries) {
    const MemoryFile profile;
    const auto ran =
        run(name, {"--benchmark_min_time=0.02", "--benchmark_repetitions=3", log_each_loop},
            {"valgrind", "--tool=callgrind", "--trace-children=yes", "--callgrind-out-file=" + profile.path(),
             "--combine-dumps=yes", "--zero-before=benchmark::State::StartKeepRunning()",
             "--dump-after=benchmark::State::FinishKeepRunning()"});
    if (!ran) break;
    const auto loops = loops_in(ran->log, name);
    const std::string parts = profile.content();
    const auto totals = numbers_after("totals: ", parts.substr(0, parts.rfind("Trigger: Program termination")));
    if (loops.empty() || totals.size() < loops.size()) break;
    // A program with a MemoryManager follows each repetition with a few more iterations, which it does not log.
    const double total = totals.size() > loops.size() ? std::max(totals.back(), totals.end()[-2]) : totals.back();
    if (total >= fewest_instructions || has_fixed_iterations(name)) return total / loops.back();
  }
  return std::nullopt;
}

}  // namespace pipespec::bench
