// Decides whether benchmarks got slower. docs/benchmarks.md gives the method.
#pragma once

#include "bench/comparison.h"
#include "bench/results.h"
#include "bench/side.h"

namespace pipespec::bench {

// A slowdown with the same instructions may exceed the threshold by this much, since moving code costs as much.
inline constexpr double placement_allowance = 0.05;
// Instruction counts cannot see cache misses. They clear a benchmark only if its times rule out this much more.
inline constexpr double unseen_allowance = 0.07;

Comparison compare_sides(Side& base, Side& changed, const GateOptions& options);

// Throws if they come from different machines, unless the options allow that.
Comparison compare_results(const Results& base, const Results& changed, const GateOptions& options);

// Two executables, two subjects (which `suite` benchmarks) or two files of results.
Comparison compare_paths(const std::string& base, const std::string& changed, const std::string& suite,
                         const GateOptions& options);

}  // namespace pipespec::bench
