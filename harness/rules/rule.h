// What the catalogue says about one rule.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

namespace pipespec::rules {

// `must`: breaking it makes a real host drop the connection or get wrong or no data, or harms the profiled program.
enum class Level : std::uint8_t { should, must };

constexpr std::string_view name_of(Level level) { return level == Level::must ? "must" : "should"; }

// Who is worst off when a rule is broken, from the lightest harm to the gravest.
enum class Harmed : std::uint8_t {
  nobody,       // of the peers that exist
  other_hosts,  // gatord copes
  overhead,     // gatord copes, and the program pays
  peers,        // of a host or a subject
  gatord,       // its data is lost or wrong
  program,      // it dies, freezes or is exhausted
};

constexpr std::string_view name_of(Harmed harmed) {
  constexpr std::string_view names[] = {"no peer today", "other hosts",     "the program's speed",
                                        "its peers",     "users of gatord", "the program"};
  return names[std::to_underlying(harmed)];
}

// Whether a sound client could seem to break the rule by dropping whole packets while its host is not reading.
enum class Loss : std::uint8_t { no_excuse, excuses };

struct Rule {
  std::string_view id;  // area.what-holds
  Level level;
  Harmed harmed;
  std::string_view title;  // the defect, in plain words that "when ..." can follow
  std::string_view holds;  // one line: what is true when the rule is kept
  std::string_view basis;  // one line: what goes wrong otherwise, which is why it has its level
  Loss loss = Loss::no_excuse;

  constexpr bool hurts_with_gatord() const { return harmed >= Harmed::gatord; }
};

}  // namespace pipespec::rules
