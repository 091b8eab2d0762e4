// A broken rule: what is wrong, and where.
#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "conversation/ending.h"
#include "rules/catalogue.h"
#include "wire/packet_type.h"

namespace pipespec::rules {

// The bytes at fault in the client's stream, with enough around them to show.
struct Place {
  std::uint64_t packet = 0;  // counted from 1
  wire::PacketType type{};
  std::uint64_t byte = 0;  // from the start of the stream
  std::uint32_t size = 0;  // how many bytes are at fault
  std::uint64_t excerpt_at = 0;
  ByteVector excerpt;           // the whole packet, unless it is large
  std::uint64_t packet_at = 0;  // where the packet starts in the stream
  ByteOrder order = native_order;
  bool operator==(const Place&) const = default;
};

// Repeats of a rule fold into the first finding, which counts them.
struct Finding {
  RuleId rule;
  Level level;  // the rule's, or `should` where lost packets could explain it
  std::string message;
  std::optional<Place> place;
  std::optional<conversation::Ending> ending;
  std::uint64_t count = 1;
  std::string_view excuse{};  // why it is only a `should`, if its rule is a `must`
  bool operator==(const Finding&) const = default;
};

// A rule that a run could not check. That is said, and is neither a pass nor a failure of the rule.
struct Unchecked {
  RuleId rule;
  std::string reason;
  bool operator==(const Unchecked&) const = default;
};

}  // namespace pipespec::rules
