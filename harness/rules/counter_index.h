// What the checker and the host remember of a client's directory.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace pipespec::rules {

struct CounterIndex {
  // What a later directory must leave as it is.
  static constexpr std::array<std::string_view, 5> property_names{"class", "interpolation", "multiplier", "description",
                                                                  "units"};
  struct Property {
    std::uint64_t value;  // a text's hash
    std::uint32_t at;     // in the directory's body
    std::uint32_t size;
  };

  struct Entry {
    std::uint16_t uid;
    std::uint16_t max_uid;
    std::uint16_t counter_set;
    std::string name;            // the first 256 characters
    std::uint32_t at = 0;        // of its record
    std::uint64_t identity = 0;  // a hash of its category's, device's, set's and own name
    std::array<Property, property_names.size()> properties{};

    bool absolute() const { return properties[0].value == 1; }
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
