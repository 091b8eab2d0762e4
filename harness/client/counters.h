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
  // The first of each uid that is in the directory, in the host's order.
  std::vector<std::uint16_t> known(const wire::List<std::uint16_t>& uids) const;

 private:
  friend class Selection;
  bool is_delta(std::uint16_t uid) const { return classes_[uid] == wire::CounterClass::delta; }
  std::uint32_t value(std::uint16_t uid) const { return values_[uid].load(std::memory_order_relaxed); }

  std::vector<std::optional<wire::CounterClass>> classes_;  // both by uid
  std::vector<std::atomic<std::uint32_t>> values_;
  std::vector<std::uint16_t> uids_;
};

// A delta counter's sample is its change since its last one, so a capture that is skipped loses no counts.
class Selection {
 public:
  // `counters` must outlive it.
  explicit Selection(const Counters& counters) : counters_(&counters), reported_(counters.uid_limit()) {}

  bool empty() const { return uids_.empty(); }
  std::span<const std::uint16_t> uids() const { return uids_; }

  // `uids` are known ones. The first sample of a new one counts from the last skip_unselected(), or else from zero.
  void select(std::vector<std::uint16_t> uids) { uids_ = std::move(uids); }
  // Forgets what has been counted outside the selection so far.
  void skip_unselected();
  // Whether a selected counter that is not among `uids` has counts that no sample has had.
  bool has_counts_outside(std::span<const std::uint16_t> uids) const;
  // Whether any counter, selected or not, has moved since its last sample.
  bool has_news() const;
  std::span<const wire::Sample> sample();

 private:
  std::vector<bool> flags_of(std::span<const std::uint16_t> uids) const;

  const Counters* counters_;
  std::vector<std::uint16_t> uids_;
  std::vector<std::uint32_t> reported_;  // by uid
  std::vector<wire::Sample> samples_;
};

}  // namespace pipespec::client
