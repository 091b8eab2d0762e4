#include "client/counters.h"

#include <algorithm>

namespace pipespec::client {
namespace {

std::vector<std::optional<wire::CounterClass>> classes_by_uid(const wire::Directory& directory) {
  std::vector<std::optional<wire::CounterClass>> classes;
  for (const wire::Category& category : directory.categories) {
    for (const wire::Counter& counter : category.counters) {
      if (classes.size() <= counter.max_uid) classes.resize(std::size_t{counter.max_uid} + 1);
      for (std::size_t uid = counter.uid; uid <= counter.max_uid; ++uid) classes[uid] = counter.counter_class;
    }
  }
  return classes;
}

}  // namespace

Counters::Counters(const wire::Directory& directory) : classes_(classes_by_uid(directory)), values_(classes_.size()) {
  for (std::size_t uid = 0; uid < classes_.size(); ++uid) {
    if (classes_[uid]) uids_.push_back(static_cast<std::uint16_t>(uid));
  }
}

std::vector<std::uint16_t> Counters::known(const wire::List<std::uint16_t>& uids) const {
  std::vector<std::uint16_t> kept;
  std::vector<bool> taken(uid_limit());
  for (const std::uint16_t uid : uids) {
    if (uid >= taken.size() || taken[uid] || !classes_[uid]) continue;
    taken[uid] = true;
    kept.push_back(uid);
  }
  return kept;
}

std::vector<bool> Selection::flags_of(std::span<const std::uint16_t> uids) const {
  std::vector<bool> flags(reported_.size());
  for (const std::uint16_t uid : uids) flags[uid] = true;
  return flags;
}

void Selection::skip_unselected() {
  const std::vector<bool> selected = flags_of(uids_);
  for (const std::uint16_t uid : counters_->uids_) {
    if (!selected[uid]) reported_[uid] = counters_->value(uid);
  }
}

bool Selection::has_counts_outside(std::span<const std::uint16_t> uids) const {
  const std::vector<bool> inside = flags_of(uids);
  return std::ranges::any_of(uids_, [&](std::uint16_t uid) {
    return !inside[uid] && counters_->is_delta(uid) && counters_->value(uid) != reported_[uid];
  });
}

bool Selection::has_news() const {
  return std::ranges::any_of(counters_->uids_,
                             [&](std::uint16_t uid) { return counters_->value(uid) != reported_[uid]; });
}

[[gnu::hot]] std::span<const wire::Sample> Selection::sample() {
  samples_.resize(uids_.size());
  std::ranges::transform(uids_, samples_.begin(), [&](std::uint16_t uid) {
    const std::uint32_t value = counters_->value(uid);
    const std::uint32_t before = std::exchange(reported_[uid], value);
    return wire::Sample{uid, counters_->is_delta(uid) ? value - before : value};
  });
  return samples_;
}

}  // namespace pipespec::client
