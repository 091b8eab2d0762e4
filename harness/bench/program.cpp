#include "bench/program.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "base/text_lines.h"
#include "bench/names.h"

namespace pipespec::bench {
namespace {

// Google Benchmark's filters are POSIX extended regular expressions.
std::string literally(char c) {
  return std::string_view(R"(.[\()*+?{|^$)").contains(c) ? std::string{'\\', c} : std::string{c};
}

std::string filter_for(std::string_view name) {
  std::string flag = "--benchmark_filter=^";
  for (const char c : name) flag += literally(c);
  return flag + '$';
}

// "abc" gives ^(((a)?b)?c)$
std::string filter_for_ends_of(std::string_view line) {
  std::string flag = "--benchmark_filter=^" + std::string(line.size(), '(');
  for (const char c : line) flag += literally(c) + ")?";
  flag.back() = '$';
  return flag;
}

std::vector<std::string_view> lines_with_text(std::string_view text) {
  auto lines = base::split_lines(text);
  std::erase(lines, "");
  return lines;
}

}  // namespace

// The list shares the standard output with all else that the program prints. A list of no benchmarks shows what that
// is.
std::vector<std::string> Program::names() {
  const Arguments list{"--benchmark_list_tests=true", "--benchmark_format=console"};
  const Execution listed = launch(list).execution;
  const auto refusal = [&](std::string_view why) {
    return std::runtime_error(fmt::format("{} does not list Google Benchmark benchmarks: {}",
                                          base::shell_command(command_), base::printable(why)));
  };
  if (listed.failure) throw refusal(*listed.failure);
  const Execution unlisted = launch({list[0], list[1], filter_for("")}).execution;
  const auto other_lines = lines_with_text(unlisted.output);
  std::multiset<std::string_view> unexplained(other_lines.begin(), other_lines.end());
  std::vector<std::string_view> lines;
  for (const std::string_view line : lines_with_text(listed.output)) {
    if (const auto twin = unexplained.find(line); twin != unexplained.end()) {
      unexplained.erase(twin);
    } else {
      lines.push_back(line);
    }
  }

  // Output that varies, or that lacks its line's end, is still here. It comes before or after the list.
  const std::multiset<std::string_view> all(lines.begin(), lines.end());
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const std::string line(lines[index]);
    if (seen.contains(line)) continue;
    const bool in_doubt = std::min(index, lines.size() - 1 - index) < unexplained.size() || all.count(line) > 1;
    const auto found = in_doubt ? names_at_end_of(line) : std::vector{line};
    if (!found.empty() && seen.emplace(plain_name(found.front())).second)
      names.insert(names.end(), found.begin(), found.end());
  }
  if (names.empty()) throw refusal("it has none, or does not obey --benchmark_list_tests and --benchmark_filter");
  return names;
}

// Only a run's results name benchmarks beyond doubt. A line that they do not settle stays, to fail when it is timed.
std::vector<std::string> Program::names_at_end_of(const std::string& line) const {
  const Launch ran = launch({filter_for_ends_of(line), "--benchmark_min_time=0", "--benchmark_repetitions=1"});
  if (ran.execution.errors.contains("Failed to match any benchmarks")) return {};
  const auto results = ran.results();
  if (!results) return {line};
  for (std::string_view end = line; !end.empty(); end.remove_prefix(1)) {
    std::vector<std::string> names;
    for (const Result& result : *results) {
      if (plain_name(result.name) == end) names.push_back(result.name);
    }
    if (!names.empty()) return names;
  }
  return {line};
}

// The shorter the runs of a pair, the likelier that they meet the same noise.
std::expected<RunTime, Failure> Program::time(const std::string& name, const Conditions& conditions) {
  constexpr int most_tries = 8;
  const double seconds = is_contended(name) ? 0.005 : 0.0005;
  const Arguments flags{fmt::format("--benchmark_min_time={:f}", seconds), "--benchmark_repetitions=3",
                        "--benchmark_context=heap_shift=x" + std::string(conditions.heap_shift, 'x')};
  for (int tries = 1;; ++tries) {
    const auto ran = run(name, flags, {}, conditions.cpu);
    if (!ran) return std::unexpected(ran.error());
    const Result& result = ran->result;
    const RunTime time{median(result.times.each), std::ranges::min(result.real_times.each)};
    // If it loses the CPU while it looks for an iteration count, Google Benchmark settles for the one that it has
    // reached. It then measures little but its own clock.
    const double measured = std::max(time.own, time.real) * static_cast<double>(result.iterations);
    const bool cut_short = result.iterations > 0 && measured < 1e9 * seconds / 2 && !has_fixed_iterations(name);
    if (!cut_short || tries == most_tries) return time;
  }
}

std::expected<Program::Run, Failure> Program::run(const std::string& name, Arguments flags, Arguments wrapper,
                                                  std::optional<int> cpu) const {
  flags.push_back(filter_for(plain_name(name)));
  Launch ran = launch(flags, std::move(wrapper), cpu);
  auto results = ran.results();
  if (!results) return std::unexpected(Failure{results.error()});
  const auto result = std::ranges::find(*results, name, &Result::name);
  if (result == results->end()) return std::unexpected(Failure{"it wrote no result of that name"});
  if (result->failure) return std::unexpected(*result->failure);
  return Run{std::move(*result), std::move(ran.execution.errors)};
}

Program::Launch Program::launch(const Arguments& flags, Arguments wrapper, std::optional<int> cpu) const {
  // Not the standard output, where a benchmark may print what it likes.
  const MemoryFile json;
  Arguments command = std::move(wrapper);
  command.insert(command.end(), command_.begin(), command_.end());
  command.insert(command.end(), {"--benchmark_out=" + json.path(), "--benchmark_out_format=json",
                                 "--benchmark_report_aggregates_only=false"});
  command.insert(command.end(), flags.begin(), flags.end());
  Execution execution = execute(std::move(command), cpu);
  return {std::move(execution), json.content()};
}

std::expected<std::vector<Result>, std::string> Program::Launch::results() const try {
  if (execution.failure) return std::unexpected(*execution.failure);
  if (json.empty()) return std::unexpected("it wrote no result to the file of --benchmark_out");
  return parse_results(json, "its result").benchmarks;
} catch (const std::runtime_error& error) {
  return std::unexpected(error.what());
}

}  // namespace pipespec::bench
