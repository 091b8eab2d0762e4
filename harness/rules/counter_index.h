// What the checker and the host remember of a client's directory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace pipespec::rules {

struct CounterIndex {
  struct Entry {
    std::uint16_t uid;
    std::uint16_t max_uid;
    std::uint16_t counter_set;
    std::string name;  // the first 256 characters
  };

  std::vector<Entry> counters;                        // sorted by uid, without overlaps
  std::map<std::uint16_t, std::uint16_t> set_limits;  // how many of each set's counters may be active at once

  // The counter that owns `uid`, or null.
  const Entry* find(std::uint16_t uid) const {
    const auto found = std::ranges::lower_bound(counters, uid, {}, &Entry::max_uid);
    return found != counters.end() && found->uid <= uid ? &*found : nullptr;
  }
};

}  // namespace pipespec::rules
