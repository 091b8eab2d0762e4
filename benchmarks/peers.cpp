// A subject beside a peer and memcpy, from one run.
#include <fmt/format.h>

#include <map>
#include <sstream>

#include "base/text.h"
#include "bench/results.h"
#include "bench/statistics.h"
#include "bench/table.h"
#include "subject/reference.h"
#include "suite.h"

namespace pipespec::benchmarks {
namespace {

// A column's benchmarks are registered with its number in front of their names.
enum Column : std::uint8_t { subject_column, peer_column, memcpy_column, column_count };
using Times = std::array<std::optional<double>, column_count>;

std::map<std::string, Times> run_registered() {
  std::ostringstream json;
  benchmark::JSONReporter reporter;
  reporter.SetOutputStream(&json);
  benchmark::RunSpecifiedBenchmarks(&reporter);
  if (json.view().empty()) throw std::runtime_error("no benchmark matches the filter");
  std::map<std::string, Times> times;
  for (const bench::Result& result : bench::parse_results(json.view(), "the result").benchmarks) {
    if (!result.failure) {
      times[result.name.substr(2)].at(result.name[0] - '0') = bench::median(result.times.each);
    } else if (!result.failure->why.starts_with("skipped")) {
      fmt::print(stderr, "{} failed: {}\n", result.name, base::printable(result.failure->why));
    }
  }
  return times;
}

std::string ratio_text(std::optional<double> slower, std::optional<double> faster) {
  return slower && faster ? fmt::format("{:.1f}×", *slower / *faster) : "-";
}

}  // namespace

void run_beside_peer(const subject::Subject& subject, const subject::Subject& peer) {
  std::array<Suite, column_count> suites;
  for (const auto& [column, implementation] : {std::pair{subject_column, &subject}, std::pair{peer_column, &peer}}) {
    add_buffer_benchmarks(suites[column], *implementation);
    add_codec_benchmarks(suites[column], *implementation);
  }
  if (&subject.table() == &subject::reference_subject()) add_scale_benchmarks(suites[subject_column], subject);
  add_memcpy_benchmarks(suites[memcpy_column]);
  for (std::size_t column = 0; column < column_count; ++column) {
    for (const Benchmark& entry : suites[column]) register_benchmark(entry, fmt::format("{}:", column));
  }
  const std::map<std::string, Times> times = run_registered();

  constexpr std::string_view line = "{:40} {:>18} {:>12} {:>9} {:>9} {:>10}\n";
  fmt::print(line, "Median time", base::printable(subject.name()), base::printable(peer.name()), "memcpy", "Speed-up",
             "Of memcpy");
  for (const Benchmark& entry : suites[subject_column]) {
    const auto found =
        times.find(entry.threads > 1 ? fmt::format("{}/real_time/threads:{}", entry.name, entry.threads) : entry.name);
    if (found == times.end()) continue;
    const auto& [own, peers, copy] = found->second;
    const auto text = [](std::optional<double> time) { return time.transform(bench::time_text).value_or("-"); };
    fmt::print(line, found->first, text(own), text(peers), text(copy), ratio_text(peers, own), ratio_text(own, copy));
  }
}

}  // namespace pipespec::benchmarks
