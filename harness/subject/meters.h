// What a subject's calls cost, as this process can measure it of itself, and the budgets for that. None of it depends
// on the wall clock.
#pragma once

#include <functional>

#include "subject/outcome.h"

namespace pipespec::subject {

// Of all threads.
Duration cpu_time();

// A sanitizer's own time and memory hide those of the subject.
bool runs_under_sanitizer();

// Twice what it takes to fill a cache with an entry for each uid, and to see that it is full.
inline constexpr std::uint64_t calls_that_prove_a_leak = 1 << 18;

// Makes `call` in rounds that double from `first_round` calls, until a round adds nothing to the heap: a cache has
// filled, or an arena has its size. It is a leak if that has not happened by 32 MiB or by `most_calls`, unless those
// are too few to prove it.
Outcome check_memory_levels_off(std::uint64_t first_round, std::uint64_t most_calls, const std::function<void()>& call);

// The most memory that is in use between its making and judge(), unless the process has had more before.
class PeakMemory {
 public:
  PeakMemory() : before_(read()) {}
  // Against the budget for one call with that many bytes of input.
  Outcome judge(std::size_t input_size) const;

 private:
  struct Reading {
    std::uint64_t resident = 0, most_resident = 0;
    std::uint64_t mapped = 0, most_mapped = 0;
  };
  static Reading read();

  Reading before_;
};

}  // namespace pipespec::subject
