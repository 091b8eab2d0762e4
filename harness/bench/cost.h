// What profiling costs a program, measured from outside it. docs/benchmarks.md has the method.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "bench/cost_figure.h"

namespace pipespec::live {
class Attempts;
}

namespace pipespec::bench {

struct CostOptions {
  std::string filter = "*";
  std::size_t repetitions = 15;
  Duration period = std::chrono::milliseconds(10);  // the shortest that Arm NN takes
};

struct Costs {
  std::vector<std::string> command;
  std::vector<CostFigure> figures;

  // 0 if there is a figure, and one for all that the client offers; else 2.
  int exit_status() const;
};

// Runs one copy at a time. Throws if no figure matches the filter, the program never connects, or the run is cancelled.
Costs measure_costs(live::Attempts& attempts, const CostOptions& options);

std::string as_plain_text(const Costs& costs);
// As Google Benchmark writes it.
std::string as_json(const Costs& costs);

}  // namespace pipespec::bench
