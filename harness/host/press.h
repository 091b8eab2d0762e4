// How long a `press` block goes on: for at least its count of rounds, and then for as long as the program grows.
#pragma once

#include "host/expectation.h"

namespace pipespec::host {

class Press {
 public:
  Press(std::uint64_t rounds, const rules::Checker& checker, Time now);

  // Call at the end of each round, until it no longer waits. `taken`: the other side has read the round's bytes.
  WaitState end_round(Time now, bool taken);
  bool goes_on() const { return goes_on_; }

 private:
  const rules::Checker& checker_;
  Time limit_;
  std::uint64_t owed_;
  std::uint64_t batch_;  // rounds between two looks at the program
  std::uint64_t done_ = 0;
  Time batch_started_;
  Time round_ended_ = never;
  std::optional<std::uint64_t> samples_at_end_;
  std::optional<conversation::Holdings> held_;
  bool goes_on_ = true;
};

}  // namespace pipespec::host
