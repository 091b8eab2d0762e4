#include "bench/program.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "bench/statistics.h"
#include "bench/text.h"

namespace pipespec::bench {
namespace {

// Google Benchmark's filters are POSIX extended regular expressions.
std::string filter_for(std::string_view name) {
  std::string flag = "--benchmark_filter=^";
  for (const char c : name) {
    if (std::string_view(R"(.[\()*+?{|^$)").contains(c)) flag += '\\';
    flag += c;
  }
  return flag + '$';
}

}  // namespace

std::vector<std::string> Program::names() {
  Arguments command = command_;
  command.emplace_back("--benchmark_list_tests=true");
  const auto listed = execute(command);
  if (!listed || listed->output.empty()) {
    throw std::runtime_error(fmt::format("{} does not list Google Benchmark benchmarks: {}", fmt::join(command_, " "),
                                         listed ? "it printed none" : base::printable(listed.error())));
  }
  const auto lines = lines_of(listed->output);
  return {lines.begin(), lines.end()};
}

// The shorter the runs of a pair, the likelier that they meet the same noise.
std::expected<double, std::string> Program::time(const std::string& name, const Conditions& conditions) {
  constexpr int most_tries = 8;
  const double seconds = is_contended(name) ? 0.005 : 0.0005;
  const Arguments flags{fmt::format("--benchmark_min_time={:f}", seconds), "--benchmark_repetitions=3",
                        "--benchmark_context=heap_shift=x" + std::string(conditions.heap_shift, 'x')};
  for (int tries = 1;; ++tries) {
    const auto ran = run(name, flags, {}, conditions.cpu);
    if (!ran) return std::unexpected(ran.error());
    // If it loses the CPU while it looks for an iteration count, Google Benchmark settles for the one that it has
    // reached. It then measures little but its own clock.
    const double time = median(ran->result.nanoseconds);
    const bool cut_short = time * static_cast<double>(ran->result.iterations) < 1e9 * seconds / 2;
    if (!cut_short || tries == most_tries || name.contains("/iterations:")) return time;
  }
}

std::expected<Program::Run, std::string> Program::run(const std::string& name, const Arguments& flags,
                                                      Arguments wrapper, std::optional<int> cpu) const {
  // Not the standard output, where a benchmark may print what it likes.
  const MemoryFile json;
  Arguments command = std::move(wrapper);
  command.insert(command.end(), command_.begin(), command_.end());
  command.insert(command.end(), {filter_for(name), "--benchmark_out=" + json.path(), "--benchmark_out_format=json"});
  command.insert(command.end(), flags.begin(), flags.end());
  auto printed = execute(std::move(command), cpu);
  if (!printed) return std::unexpected(printed.error());
  const std::string content = json.content();
  if (content.empty()) return std::unexpected("it wrote no result");
  Results results = parse_results(content, "the result of " + command_.front());
  if (results.benchmarks.empty()) return std::unexpected("it wrote no result");
  Result& result = results.benchmarks.front();
  if (result.error) return std::unexpected(*result.error);
  return Run{std::move(result), std::move(printed->errors)};
}

}  // namespace pipespec::bench
