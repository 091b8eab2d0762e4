// The counters' current values, and a selection's view of them.
#pragma once

#include <atomic>

#include "wire/capture.h"
#include "wire/directory.h"

namespace pipespec::client {

// Any thread may call set() and add(). They ignore a uid that is not in the directory.
class Counters {
 public:
  explicit Counters(const wire::Directory& directory);

  // For a delta counter, `value` is the running total. Each capture reports the change, so it may wrap.
  void set(std::uint16_t uid, std::uint32_t value) {
    if (uid < values_.size()) values_[uid].store(value, std::memory_order_relaxed);
  }
  void add(std::uint16_t uid, std::uint32_t amount = 1) {
    if (uid < values_.size()) values_[uid].fetch_add(amount, std::memory_order_relaxed);
  }

  // One more than the highest uid.
  std::size_t uid_limit() const { return values_.size(); }

 private:
  friend class Selection;
  std::uint32_t value(std::uint16_t uid) const { return values_[uid].load(std::memory_order_relaxed); }

  std::vector<std::optional<wire::CounterClass>> classes_;  // both by uid
  std::vector<std::atomic<std::uint32_t>> values_;
};

class Selection {
 public:
  Selection() = default;
  // Keeps the first of each known uid, in the host's order.
  Selection(const Counters& counters, const wire::List<std::uint16_t>& wanted);

  bool empty() const { return uids_.empty(); }
  std::span<const std::uint16_t> uids() const { return uids_; }
  // A delta counter's sample is its change since the call before, so a capture that is skipped loses no counts.
  std::span<const wire::Sample> sample(const Counters& counters);

 private:
  std::vector<std::uint16_t> uids_;
  std::vector<std::uint32_t> previous_;
  std::vector<wire::Sample> samples_;
};

}  // namespace pipespec::client
