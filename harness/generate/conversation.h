// A generator of scripts for the host, in the language of docs/scripts.md. It names counters by picks such as `first`,
// so a script suits any client.
#pragma once

#include <set>
#include <string>

#include "generate/choices.h"
#include "script/tree.h"

namespace pipespec::generate {

// A few commands that stand by themselves: whichever moves are left out of a conversation, the rest is a valid script.
struct Move {
  enum class Kind : std::uint8_t {
    // What a well-behaved host may do.
    request,
    select,
    stop,
    select_job,
    timeline,
    second_ack,
    wait,
    unknown_packet,
    split_write,
    joined_write,
    stall,
    reconnect,
    hang_up,
    // Hostile.
    late_ack,  // only ever the first move
    flood,
    extreme_period,
    extreme_selection,
    long_body,
    wrong_length,
    client_packet,
    false_header,
    noise,
  };

  Kind kind;
  script::Commands commands;
  bool operator==(const Move&) const = default;
};

struct ConversationOptions {
  bool hostile = false;
  std::set<Move::Kind> avoid;  // such as those already known to kill the client
  unsigned average_moves = 6;
};

// No move announces a body of more than 64 MiB, and a session refuses to send noise that happens to.
std::vector<Move> conversation(Choices& choices, const ConversationOptions& options = {});

// Dwells on a few kinds of move, and has long stalls and cycles: for faults that take a state, a count or time to
// reach.
std::vector<Move> focused_conversation(Choices& choices, bool hostile);

script::Tree tree_of(std::span<const Move> moves);
std::string script_text(std::span<const Move> moves);

}  // namespace pipespec::generate
