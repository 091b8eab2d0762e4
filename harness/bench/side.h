// One side of a comparison, as the gate sees it: benchmarks that it can measure as often as it likes.
#pragma once

#include <expected>
#include <optional>
#include <string>
#include <vector>

#include "bench/results.h"

namespace pipespec::bench {

// What the two runs of a pair have in common.
struct Conditions {
  std::optional<int> cpu;
  std::size_t heap_shift = 0;  // bytes; it varies, so that no side keeps a lucky alignment of its data
};

// Nanoseconds an iteration in one short run.
struct RunTime {
  double own;   // by the clock that the benchmark chose
  double real;  // in its least disturbed repetition
};

class Side {
 public:
  virtual ~Side() = default;

  virtual std::vector<std::string> names() = 0;
  virtual std::expected<RunTime, Failure> time(const std::string& name, const Conditions& conditions) = 0;
  // Instructions an iteration. Empty if they cannot be counted here.
  virtual std::optional<double> instructions(const std::string& name) = 0;
};

}  // namespace pipespec::bench
