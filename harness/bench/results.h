// What one run of a Google Benchmark executable measured, from its JSON output.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/statistics.h"

namespace pipespec::bench {

struct Machine {
  std::string name;
  std::string hardware;  // its CPUs and caches, so that one name on two kinds of machine is still two machines
  auto operator<=>(const Machine&) const = default;
};

// Nanoseconds an iteration, by one clock.
struct Times {
  std::vector<double> each;      // of the repetitions; their median alone where only aggregates were reported
  std::optional<Spread> spread;  // only then
};

// Why a benchmark has no time.
struct Failure {
  std::string why;
  bool skipped = false;  // it said so itself. Before Google Benchmark 1.8, SkipWithError is the only way to.
  bool unsure = false;   // `bench cost` could not measure it, which says nothing of its speed
  bool operator==(const Failure&) const = default;
};

struct Result {
  std::string name;  // "map (1 of 2)" where benchmarks share a name
  Times times;       // CPU time, unless the benchmark asked for real or manual time
  Times real_times;
  std::uint64_t iterations = 0;  // of the last repetition; 0 where only aggregates were reported
  std::optional<Failure> failure;
  // Only from `bench cost`: see CostFigure.
  double drift = 0;
  std::vector<double> yardstick;
};

struct Results {
  Machine machine;
  std::string date;
  std::vector<Result> benchmarks;
};

// Throws std::runtime_error, naming `source`, if this is not Google Benchmark's JSON.
Results parse_results(std::string_view json, std::string_view source);
Results read_results(const std::string& path);

}  // namespace pipespec::bench
