// What each declared GUID stands for, as a fingerprint. Most clients count their GUIDs up, and those cost four bytes
// each and no hashing.
#pragma once

#include "rules/scattered_guids.h"

namespace pipespec::rules {

class GuidTable {
 public:
  using Fingerprint = ScatteredGuids::Fingerprint;

  std::size_t size() const { return in_run_ + scattered_.size(); }

  bool contains(wire::Guid guid) const {
    const std::uint64_t index = guid - run_start_;
    return (index < run_.size() && run_[index] != 0) || scattered_.find(guid) != 0;
  }

  // Returns what the GUID stood for before, or 0 if it is new. `fingerprint` is never 0.
  Fingerprint declare(wire::Guid guid, Fingerprint fingerprint) {
    const std::uint64_t index = guid - run_start_;
    // The run stays at least one eighth full, so that its size follows the number of GUIDs.
    if (index >= run_slack + (8 * in_run_)) return declare_scattered(guid, fingerprint);
    if (index >= run_.size()) run_.resize(index + run_slack);
    if (run_[index] != 0) return run_[index];
    if (guid >= least_scattered_ && guid <= greatest_scattered_) {
      if (const Fingerprint before = scattered_.find(guid)) return before;
    }
    run_[index] = fingerprint;
    ++in_run_;
    return 0;
  }

  bool worth_prefetching() const { return scattered_.size() > 20'000; }
  [[gnu::always_inline]] void prefetch(wire::Guid guid) const { scattered_.prefetch(guid); }

 private:
  static constexpr std::uint64_t run_slack = 1024;

  Fingerprint declare_scattered(wire::Guid guid, Fingerprint fingerprint) {
    const Fingerprint before = scatter(guid, fingerprint);
    // Once far more GUIDs have counted up outside the run than it holds, it starts again where they are.
    if (guid - std::exchange(last_scattered_, guid) <= 8 && ++counted_outside_ > 64 + (2 * in_run_)) move_run(guid + 1);
    return before;
  }

  Fingerprint scatter(wire::Guid guid, Fingerprint fingerprint) {
    least_scattered_ = std::min(least_scattered_, guid);
    greatest_scattered_ = std::max(greatest_scattered_, guid);
    return scattered_.add(guid, fingerprint);
  }

  [[gnu::noinline]] void move_run(wire::Guid start) {
    for (std::size_t index = 0; index < run_.size(); ++index) {
      if (run_[index] != 0) scatter(run_start_ + index, run_[index]);
    }
    run_.clear();
    run_start_ = start;
    in_run_ = counted_outside_ = 0;
  }

  wire::Guid run_start_ = 0;
  std::vector<Fingerprint> run_;
  std::size_t in_run_ = 0;
  ScatteredGuids scattered_;
  std::size_t counted_outside_ = 0;
  wire::Guid last_scattered_ = 0;
  wire::Guid least_scattered_ = ~wire::Guid{0};
  wire::Guid greatest_scattered_ = 0;
};

}  // namespace pipespec::rules
