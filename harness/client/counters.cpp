#include "client/counters.h"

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

Counters::Counters(const wire::Directory& directory) : classes_(classes_by_uid(directory)), values_(classes_.size()) {}

Selection::Selection(const Counters& counters, const wire::List<std::uint16_t>& wanted) {
  std::vector<bool> taken(counters.uid_limit());
  for (const std::uint16_t uid : wanted) {
    if (uid >= taken.size() || taken[uid] || !counters.classes_[uid]) continue;
    taken[uid] = true;
    uids_.push_back(uid);
    previous_.push_back(counters.value(uid));
  }
  samples_.resize(uids_.size());
}

std::span<const wire::Sample> Selection::sample(const Counters& counters) {
  for (std::size_t index = 0; index < uids_.size(); ++index) {
    const std::uint16_t uid = uids_[index];
    const std::uint32_t value = counters.value(uid);
    const bool is_delta = counters.classes_[uid] == wire::CounterClass::delta;
    samples_[index] = {uid, is_delta ? value - std::exchange(previous_[index], value) : value};
  }
  return samples_;
}

}  // namespace pipespec::client
