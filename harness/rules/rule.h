// What the catalogue says about one rule.
#pragma once

#include <cstdint>
#include <string_view>

namespace pipespec::rules {

// `must`: breaking it makes a real host drop the connection or get wrong or no data, or harms the profiled program.
enum class Level : std::uint8_t { should, must };

constexpr std::string_view name_of(Level level) { return level == Level::must ? "must" : "should"; }

// Whether a sound client could seem to break the rule by dropping whole packets while its host is not reading.
enum class Loss : std::uint8_t { no_excuse, excuses };

struct Rule {
  std::string_view id;  // area.what-holds
  Level level;
  std::string_view holds;  // one line: what is true when the rule is kept
  std::string_view basis;  // one line: what goes wrong otherwise, which is why it has its level
  Loss loss = Loss::no_excuse;
};

}  // namespace pipespec::rules
