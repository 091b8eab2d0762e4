// How a script names counters without knowing the client's uids.
#pragma once

#include <expected>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "rules/counter_index.h"

namespace pipespec::script {

struct UidPick {
  enum class Kind : std::uint8_t {
    range,  // 7, or 3-9: these uids, known or not
    nth,    // counter:N; first is counter:0
    last,
    all,             // as many as the counter sets' limits and the max data length allow
    others,          // the same, without the first
    any,             // as all, but content with a directory that has none
    oversubscribed,  // all the counters, where that is more than one of the sets allows
    per_core,        // every uid of the first counter that has several
    last_core,       // only the last of those
    unknown,         // uids that are not in the directory
    padding,         // up to 1,000 of those, in half the room
    repeats,         // repeats:N, those of `all` over and over until there are N
    named,           // name:GLOB
  };
  Kind kind;
  std::uint16_t from = 0;
  std::uint16_t to = 0;
  std::string glob{};
  bool operator==(const UidPick&) const = default;
};

std::optional<UidPick> parse_uid_pick(std::string_view word);
std::string word_of(const UidPick& pick);

// The error says what kind of counter the directory lacks. Picks from the directory stop at `room` uids in all.
std::expected<std::vector<std::uint16_t>, std::string> resolve(std::span<const UidPick> picks,
                                                               const rules::CounterIndex& index, std::size_t room);

}  // namespace pipespec::script
