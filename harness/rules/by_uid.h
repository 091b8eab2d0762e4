// A value for each of some uids. Every sample of a capture looks one up, so this indexes and does not hash.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace pipespec::rules {

template <class Value>
class ByUid {
 public:
  bool empty() const { return values_.empty(); }

  // Both stay valid until a uid is added.
  Value* find(std::uint16_t uid) {
    const std::size_t page = uid / page_size;
    const std::uint32_t place = page < pages_.size() && pages_[page] ? (*pages_[page])[uid % page_size] : 0;
    return place != 0 ? &values_[place - 1] : nullptr;
  }
  Value& operator[](std::uint16_t uid) {
    Value* found = find(uid);
    return found != nullptr ? *found : add(uid);
  }

 private:
  // So that one high uid does not cost a table of them all.
  static constexpr std::size_t page_size = 256;
  using Page = std::array<std::uint32_t, page_size>;  // places in values_, from 1

  [[gnu::noinline]] Value& add(std::uint16_t uid) {
    pages_.resize(std::max(pages_.size(), (uid / page_size) + 1));
    std::unique_ptr<Page>& page = pages_[uid / page_size];
    if (!page) page = std::make_unique<Page>();
    (*page)[uid % page_size] = static_cast<std::uint32_t>(values_.size()) + 1;
    return values_.emplace_back();
  }

  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<Value> values_;
};

}  // namespace pipespec::rules
