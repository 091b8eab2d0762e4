// What must hold of pipespec itself, beyond what it answers to as a subject. Tests and fuzzers share these.
#pragma once

#include <functional>

#include "conversation/peer.h"
#include "generate/conversation.h"
#include "rules/checker.h"
#include "wire/packet.h"

namespace pipespec::fuzz {

// What went wrong; empty if the property holds.
using Failure = std::optional<std::string>;

// Decoding what was encoded gives exactly the same value, with lists in the same order.
Failure round_trips(const wire::Packet& packet, ByteOrder order);

// All that comes of a client's stream.
struct Reading {
  ByteVector bytes;               // of the whole packets
  std::vector<std::size_t> ends;  // of each
  std::vector<rules::Finding> findings;

  void add(const wire::Frame& frame);
  void finish(const rules::Checker& checker);
};
using StreamReader = std::function<Reading(std::span<const Bytes> pieces)>;
Reading read_with_checker(std::span<const Bytes> pieces);

// However `stream` is cut, it gives the same packets and findings as it does `whole`.
Failure cuts_agree(Bytes stream, const Reading& whole, generate::Choices& choices,
                   const StreamReader& read = read_with_checker);

// The script is valid, and `peer` breaks no rule in it, at either level. Only a stall excuses lost packets.
Failure breaks_no_rule(std::span<const generate::Move> moves, conversation::Peer& peer);

}  // namespace pipespec::fuzz
