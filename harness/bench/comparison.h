// What a comparison found for each benchmark, and the exit status that follows.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "bench/statistics.h"

namespace pipespec::bench {

struct GateOptions {
  double threshold = 0.03;
  std::string filter = "*";
  std::vector<std::string> accepted;           // globs of benchmarks that may be slower
  std::chrono::duration<double> patience{90};  // for each step: timing, counting, and timing the suspects
  bool across_machines = false;
};

// In the order that a report lists them.
enum class Outcome : std::uint8_t {
  slower,
  broken,  // it ran in the base and fails now
  unsure,
  accepted,
  moved,   // a little slower with the same instructions, as when the linker puts its code elsewhere
  failed,  // it failed in the base, so there is nothing to compare
  added,
  removed,
  faster,
  contended,
  skipped,  // on both sides, with a message that starts with "skipped"
  same,
};

struct Row {
  std::string name;
  Outcome outcome = Outcome::unsure;
  std::optional<double> base_nanoseconds;
  std::optional<double> new_nanoseconds;
  std::optional<Change> time;
  std::optional<double> instructions;  // their change, where they were counted
  std::string note;
};

struct Comparison {
  double threshold = 0;
  std::vector<Row> rows;
  std::string caveat;

  // 1 if anything is slower or broken; else 2 if anything is unsure, or nothing was judged; else 0.
  int exit_status() const;
};

// The chance that one benchmark's interval misses; also that of any false alarm in a whole comparison.
inline constexpr double gate_risk = 0.01;

// A row for each name that passes the filter: added, removed, or unsure if both sides have it. Throws if none passes.
std::vector<Row> match_names(const std::vector<std::string>& base, const std::vector<std::string>& changed,
                             const GateOptions& options);

// Slower, faster or the same, if the interval is clear of the threshold; else unsure.
Outcome outcome_of(const Change& time, double threshold);

// Marks a row as failed or broken, if a side has an error. Returns whether one has.
bool note_errors(Row& row, const std::optional<std::string>& base, const std::optional<std::string>& changed);

// Sets aside what does not gate, and puts the worst first.
Comparison conclude(std::vector<Row> rows, const GateOptions& options);

}  // namespace pipespec::bench
