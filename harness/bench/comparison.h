// What a comparison found for each benchmark, and the exit status that follows.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "bench/results.h"

namespace pipespec::bench {

struct GateOptions {
  double threshold = 0.03;
  std::string filter = "*";
  std::vector<std::string> accepted;           // globs of benchmarks that may be slower, or have no verdict
  std::chrono::duration<double> patience{90};  // for each step: timing, counting, and timing the suspects
  bool across_machines = false;
};

// In the order that a report lists them.
enum class Outcome : std::uint8_t {
  slower,
  broken,  // it ran in the base and fails now
  unsure,
  failed,  // it failed in the base, so there is nothing to compare
  removed,
  accepted,
  moved,  // a little slower with the same instructions, as when the linker puts its code elsewhere
  added,
  faster,
  skipped,  // on both sides, by its own choice
  same,
};

struct Row {
  std::string name;
  Outcome outcome = Outcome::unsure;
  std::optional<double> base_nanoseconds;
  std::optional<double> new_nanoseconds;
  std::optional<Change> time;
  bool in_real_time = false;           // these are its real times, which tell worse of it than its CPU times
  std::optional<double> instructions;  // their change, where they were counted
  std::string note;
};

struct Comparison {
  double threshold = 0;
  std::vector<Row> rows;
  std::string caveat;

  // 1 if anything is slower or broken; else 2 if anything is unsure, failed or removed, or nothing was judged; else 0.
  int exit_status() const;
};

// The chance that one benchmark's interval misses; also that of any false alarm in a whole comparison.
inline constexpr double gate_risk = 0.01;
// A slowdown with the same instructions may exceed the threshold by this much, since moving code costs as much.
inline constexpr double placement_allowance = 0.05;
// Instructions do not show cache misses, nor short runs all work. Either clears only if the other is within this.
inline constexpr double unseen_allowance = 0.07;
// Threads that compete vary too much to be cleared at the threshold. Their times must rule out this much more.
inline constexpr double contention_allowance = 0.5;

// A row for each name that passes the filter: added, removed, or unsure if both sides have it. Throws if none passes.
std::vector<Row> match_names(const std::vector<std::string>& base, const std::vector<std::string>& changed,
                             const GateOptions& options);

// Slower, faster or the same, if the interval is clear of the threshold; else unsure.
Outcome outcome_of(const Change& time, double threshold);
// The same for threads that compete, whose instructions say nothing and whose intervals are wide. The machine may move
// their time by `allowance`.
Outcome contended_outcome_of(const Change& time, double threshold, double allowance = placement_allowance);

// Whether it spends time off the CPU, as in a sleep, for a lock or on another thread. CPU time does not show that.
bool waits(double own_time, double real_time);
// `real` is the row as its real times would have it.
void prefer_if_worse(Row& row, Row real, double threshold);

// Gives a row its outcome if a side has no time. Returns whether one has none.
bool note_failures(Row& row, const std::optional<Failure>& base, const std::optional<Failure>& changed);

// Lets through what is accepted, and puts the worst first.
Comparison conclude(std::vector<Row> rows, const GateOptions& options);

}  // namespace pipespec::bench
