// When each kind of `expect` is over. The checker, not this, decides whether a missing answer is a fault.
#pragma once

#include "rules/checker.h"
#include "script/script.h"

namespace pipespec::host {

struct WaitState {
  enum class Kind : std::uint8_t { met, waiting, hopeless };
  Kind kind = Kind::met;
  Time wake_time = never;  // waiting: when to look again, if nothing arrives
  std::string reason{};    // hopeless: why the case cannot show what it was written for
};

class Expectation {
 public:
  Expectation(script::step::Expect expect, const rules::Checker& checker, Time now);

  WaitState poll(Time now) const;

 private:
  std::uint64_t total() const;
  WaitState answer(bool owed, Time now) const;
  WaitState nothing_selected() const;
  WaitState captures(Time now) const;
  WaitState jobs(Time now) const;
  WaitState work(Time now) const;
  WaitState messages(Time now) const;
  static WaitState until(Time time, Time now);

  script::step::Expect expect_;
  const rules::Checker& checker_;
  Time started_;
  std::uint64_t total_at_start_;
};

// For a wait that only an answer or one of the checker's deadlines can end.
WaitState await_checker(const rules::Checker& checker, Time started, Time now);

// Waits for as long as the program looks frozen, busy or growing, until that is either over or a finding.
WaitState await_program(const rules::Checker& checker, Time started, Time now);

}  // namespace pipespec::host
