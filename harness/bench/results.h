// What one run of a Google Benchmark executable measured, from its JSON output.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pipespec::bench {

struct Machine {
  std::string name;
  std::string hardware;  // its CPUs and caches, so that one name on two kinds of machine is still two machines
  auto operator<=>(const Machine&) const = default;
};

struct Result {
  std::string name;
  // One for each repetition. CPU time, unless the benchmark asked for real or manual time.
  std::vector<double> nanoseconds;
  std::uint64_t iterations = 0;  // of the last repetition
  std::optional<std::string> error;
};

struct Results {
  Machine machine;
  std::string date;
  std::vector<Result> benchmarks;
};

// Throws std::runtime_error, naming `source`, if this is not Google Benchmark's JSON.
Results parse_results(std::string_view json, std::string_view source);

// Whether threads compete in it, so that its time is the scheduler's as much as its own.
bool is_contended(std::string_view name);

}  // namespace pipespec::bench
