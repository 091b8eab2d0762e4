// A value for each of some uids. Every sample of a capture looks one up, so this indexes and does not hash.
#pragma once

#include <cstdint>
#include <vector>

namespace pipespec::rules {

template <class Value>
class ByUid {
 public:
  bool empty() const { return values_.empty(); }

  // Both stay valid until a uid is added.
  Value* find(std::uint16_t uid) {
    return uid < places_.size() && places_[uid] != 0 ? &values_[places_[uid] - 1] : nullptr;
  }
  Value& operator[](std::uint16_t uid) {
    Value* found = find(uid);
    return found != nullptr ? *found : add(uid);
  }

 private:
  [[gnu::noinline]] Value& add(std::uint16_t uid) {
    if (uid >= places_.size()) places_.resize(std::size_t{uid} + 1);
    places_[uid] = static_cast<std::uint32_t>(values_.size()) + 1;
    return values_.emplace_back();
  }

  std::vector<std::uint32_t> places_;  // in values_, from 1
  std::vector<Value> values_;
};

}  // namespace pipespec::rules
