// What each declared GUID stands for, as a fingerprint. Most clients count their GUIDs up, and those cost four bytes
// each and no hashing.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "wire/timeline_message.h"

namespace pipespec::rules {

class GuidTable {
 public:
  using Fingerprint = std::uint32_t;  // never 0

  std::size_t size() const { return in_run_ + scattered_.size(); }

  bool contains(wire::Guid guid) const {
    const std::uint64_t index = guid - run_start_;
    return (index < run_.size() && run_[index] != 0) || scattered_.contains(guid);
  }

  // Returns what the GUID stood for before, or 0 if it is new.
  Fingerprint declare(wire::Guid guid, Fingerprint fingerprint) {
    if (run_.empty() && guid - last_scattered_ < run_slack) run_start_ = last_scattered_;
    const std::uint64_t index = guid - run_start_;
    // The run stays at least one eighth full, so that its size follows the number of GUIDs.
    if (index < run_slack + (8 * in_run_)) {
      if (index >= run_.size()) run_.resize(index + run_slack);
      if (run_[index] != 0) return run_[index];
      if (guid >= least_scattered_ && guid <= greatest_scattered_) {
        if (const auto found = scattered_.find(guid); found != scattered_.end()) return found->second;
      }
      run_[index] = fingerprint;
      ++in_run_;
      return 0;
    }
    last_scattered_ = guid;
    least_scattered_ = std::min(least_scattered_, guid);
    greatest_scattered_ = std::max(greatest_scattered_, guid);
    const auto [found, is_new] = scattered_.try_emplace(guid, fingerprint);
    return is_new ? 0 : found->second;
  }

 private:
  static constexpr std::uint64_t run_slack = 1024;

  wire::Guid run_start_ = 0;
  std::vector<Fingerprint> run_;
  std::size_t in_run_ = 0;
  boost::unordered_flat_map<wire::Guid, Fingerprint> scattered_;
  wire::Guid last_scattered_ = 0;
  wire::Guid least_scattered_ = ~wire::Guid{0};
  wire::Guid greatest_scattered_ = 0;
};

}  // namespace pipespec::rules
