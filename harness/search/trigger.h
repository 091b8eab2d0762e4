// What a script does to a client, apart from how it is spelt. The acts of a shrunk script are the trigger of a fault:
// they name it, and they tell which other scripts would only run into it again.
#pragma once

#include <array>
#include <bitset>
#include <set>

#include "conversation/verdict.h"
#include "rules/status.h"
#include "script/script.h"

namespace pipespec::search {

struct Act {
  enum class Kind : std::uint8_t {
    // Packets.
    request,
    ack,
    activation,
    deactivation,
    selection,
    job_selection,
    unknown_packet,
    client_packet,
    bad_type,
    // The rest.
    partial_header,
    late_ack,
    long_wait,
    stall,
    hang_up,
    shut_read,
    shut_write,
    reconnect,
  };
  // Each is 0 for the plainest act of its kind, and grows as the act gets more extreme.
  enum Measure : std::uint8_t {
    length,
    missing_body,
    malformed,
    uids,
    repeated_uid,
    unknown_uid,   // the highest, plus one
    last_counter,  // the position in the directory of the last that is selected
    zero_period,
    short_period,
    long_period,
    object_id,
    cut_in_header,
    cut_in_body,
    before_ack,
    micros,
    measure_count,
  };

  static constexpr std::bitset<32> any_packet{(1U << std::to_underlying(Kind::partial_header)) - 1};

  std::bitset<32> kinds;  // one, or in a trigger each that has the same effect
  std::array<std::uint64_t, measure_count> measures{};
  std::size_t line = 0;

  bool is(Kind kind) const { return kinds[std::to_underlying(kind)]; }
  bool is_packet() const { return (kinds & any_packet).any(); }
  // Whether `other` is of one of these kinds, and at least as extreme.
  bool within(const Act& other) const;
};

// With repeats unrolled, and without the usual handshake. The error is a line that cannot be sent to this client.
std::expected<std::vector<Act>, std::size_t> acts_of(const script::Script& script, const rules::Status& client);

class Trigger {
 public:
  Trigger() = default;
  Trigger(std::vector<Act> acts, const rules::Status& client);

  // If `acts` hold the trigger's acts in order, whatever lies between: the line that completes them.
  std::optional<std::size_t> found_in(std::span<const Act> acts) const;
  bool empty() const { return acts_.empty(); }

  // Such as "repeated-activation+stall", or "handshake" if it is empty.
  std::string name() const;
  // Whether the name has every word of `other`'s.
  bool includes(const Trigger& other) const { return std::ranges::includes(words_, other.words_); }
  // Whether it takes more than a well-behaved host may do.
  conversation::Profile profile() const { return profile_; }

 private:
  std::vector<Act> acts_;
  std::vector<std::string> labels_;
  std::set<std::string> words_;
  conversation::Profile profile_ = conversation::Profile::core;
};

}  // namespace pipespec::search
