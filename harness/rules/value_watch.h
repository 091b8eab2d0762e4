// What can be told of a counter's values from outside: how they change when only the selection does. A program's own
// work changes them too, so a difference counts only if it comes back when the host goes back and forth.
#pragma once

#include <map>

#include "rules/context.h"

namespace pipespec::rules {

// One counter's samples under one selection.
struct ValueRun {
  std::pair<std::size_t, std::size_t> place;  // in the capture, from 0, and how many samples that has
  std::uint64_t samples = 0;
  double sum = 0;
  std::uint32_t lowest = ~0U, highest = 0;
  bool always_rose = true;

  void add(std::uint32_t value) {
    always_rose &= samples++ == 0 || value > highest;
    sum += value;
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
};

class ValueWatch {
 public:
  explicit ValueWatch(Context& context) : context_(context) {}

  void on_run(std::uint16_t uid, Duration period, const ValueRun& run);
  void finish();

 private:
  // The runs of a counter that had the same period and place, by their mean values.
  struct Group {
    Duration period;
    std::pair<std::size_t, std::size_t> place;
    std::uint64_t first, last;  // in the order of all runs
    double least, most;
    double sum = 0;
    int runs = 0;
    std::uint32_t lowest = ~0U, highest = 0;  // of single samples
    int rising_runs = 0;
    double mean() const { return sum / runs; }
  };

  void look_for_a_total(const CounterIndex::Entry& counter, std::span<const Group> groups);
  void compare(const CounterIndex::Entry& counter, const Group& one, const Group& other);

  Context& context_;
  std::map<std::uint16_t, std::vector<Group>> groups_;
  std::uint64_t runs_ = 0;
};

}  // namespace pipespec::rules
