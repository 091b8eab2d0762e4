// What a script does to a program, apart from how it is spelt. The acts of a shrunk script are the trigger of a fault:
// they name it, and they tell which other scripts would only run into it again.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "conversation/verdict.h"

namespace pipespec::search {

// The steps are broad, so that two scripts that were not shrunk equally far still have the same traits. Each has a row
// in trigger.cpp. A name has them in this order.
enum class Trait : std::uint8_t {
  // How a packet is unusual.
  split_header,
  split_body,
  unfinished,
  oversized,
  filled,
  malformed,
  many_uids,
  same_uid,
  uid_65535,
  unknown_uid,
  zero_period,
  short_period,
  long_period,
  later_counter,
  object_id,
  before_ack,
  damaged,
  large,
  in_set,
  wide_set,
  shared,
  huge_length,
  // What it is. Every packet is also a `packet`.
  request,
  ack,
  activation,
  deactivation,
  selection,
  job_selection,
  unknown_packet,
  client_packet,
  bad_type,
  metadata,
  directory,
  echo,
  capture,
  timeline,
  packet,
  // The rest.
  partial_header,
  late_ack,
  long_wait,
  stall,
  hang_up,
  shut_read,
  shut_write,
  reconnect,
  big_endian,
  silence,
  crowd,
  client_stall,
  leave,
  vanish,
};

using Traits = std::uint64_t;
constexpr Traits traits(std::same_as<Trait> auto... each) { return ((Traits{1} << std::to_underlying(each)) | ...); }
inline constexpr Traits packet_kinds = traits(Trait::packet) - traits(Trait::request);

// One packet, or one thing done to the connection.
struct Act {
  Traits traits = 0;
  std::size_t command = 0;  // the index of the outermost command that does it

  bool has(Trait trait) const { return (traits & search::traits(trait)) != 0; }
};
using Acts = std::vector<Act>;

class Trigger {
 public:
  Trigger() = default;
  explicit Trigger(Acts acts);

  // If `acts` have the trigger's traits in order, whatever else they have: the command that completes them.
  std::optional<std::size_t> found_in(std::span<const Act> acts) const;
  bool empty() const { return acts_.empty(); }
  // Whether it is `plainer` with something more.
  bool extends(const Trigger& plainer) const { return plainer.found_in(acts_) && !found_in(plainer.acts_); }

  // Such as "repeated-activation+stall", or "handshake" if it is empty.
  std::string name() const;
  // The most unusual thing in it, such as "the host goes away". Empty if any capture does all that it does.
  std::string_view theme() const;
  // Whether it takes more than a well-behaved peer may do.
  conversation::Profile profile() const;

 private:
  bool floods() const;

  Acts acts_;
};

}  // namespace pipespec::search
