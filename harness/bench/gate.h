// Decides whether benchmarks got slower. docs/benchmarks.md gives the method.
#pragma once

#include "bench/comparison.h"
#include "bench/results.h"
#include "bench/side.h"

namespace pipespec::bench {

Comparison compare_sides(Side& base, Side& changed, const GateOptions& options);

// Throws if they come from different machines, unless the options allow that.
Comparison compare_results(const Results& base, const Results& changed, const GateOptions& options);

// Two executables, two subjects (which `suite` benchmarks) or two files of results.
Comparison compare_paths(const std::string& base, const std::string& changed, const std::string& suite,
                         const GateOptions& options);

}  // namespace pipespec::bench
