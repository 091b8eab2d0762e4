// Results by commit and machine, in a file that only grows: one JSON object a line, each with its format version.
#pragma once

#include "bench/results.h"

namespace pipespec::bench {

inline constexpr int history_format = 1;

// In nanoseconds, over a run's repetitions.
struct Timing {
  std::string name;
  double median = 0;
  double lower_quartile = 0;
  double upper_quartile = 0;
};

struct HistoryEntry {
  std::string commit;
  std::string date;
  Machine machine;
  std::vector<Timing> timings;
};

// Leaves out the benchmarks that failed. Throws if all did.
HistoryEntry summarise(const Results& results, std::string commit);

struct History {
  std::vector<HistoryEntry> entries;
  std::vector<std::size_t> cut_lines;  // the numbers of those that end early, as when their writer was killed
};

// Throws std::runtime_error, naming the file and the line, on one that is neither an entry nor the start of one.
History read_history(const std::string& path);

// Makes the file if need be. On an error, or if it holds anything but a history, it is left as it was.
// Returns the history as it was.
History append_to_history(const std::string& path, const HistoryEntry& entry);

// A page that needs no other file, with a plot for each machine and benchmark, of that machine's `last` entries.
std::string history_page(const std::vector<HistoryEntry>& entries, std::size_t last);

}  // namespace pipespec::bench
