// Runs trials of a subject in a child process, so that a crash or a hang is only a finding.
#pragma once

#include <functional>

#include "base/cancellation.h"
#include "subject/outcome.h"

namespace pipespec::certify {

struct TrialFinding {
  std::size_t trial;
  rules::Finding finding;
  std::vector<void*> stack{};  // of a crash, innermost first; a fork keeps addresses
};

struct ChildLimits {
  // For one call. Time that the subject spends waiting for a core does not count.
  Duration patience = std::chrono::seconds(4);
  const base::Cancellation* cancellation = nullptr;
  bool stops_at_a_must = false;
};

struct ChildResult {
  enum class End : std::uint8_t { finished, died, hung, too_large };  // we kill it for the last two

  End end = End::finished;
  std::size_t next = 0;                // the first trial that was not started
  std::size_t judged = 0;              // how many trials were within the subject's limits
  std::vector<TrialFinding> findings;  // the first of each rule; unless it finished, the last says how it ended
};

// Runs `trial(first)` to `trial(last - 1)`. Safe on any thread. Throws std::runtime_error if it is cancelled, or if the
// system has no child or no guard pages to give.
ChildResult run_in_child(const std::function<subject::Outcome(std::size_t)>& trial, std::size_t first, std::size_t last,
                         ChildLimits limits);

}  // namespace pipespec::certify
