// All that the search knows of the side that it plays. ClientSide, for one, plays the host to a client.
#pragma once

#include <expected>
#include <functional>

#include "conversation/event.h"
#include "rules/outcome.h"
#include "script/tree.h"
#include "search/trigger.h"

namespace pipespec::search {

// What the search wants to know of one run.
struct Terms {
  std::function<void(const conversation::Event&)> on_event{};
  // Asked at least every 50 ms, with the findings so far. True stops the run. Whoever runs the script looks into
  // whether other copies of the program caused its failure only if this is empty.
  std::function<bool(std::span<const rules::Finding>)> enough{};
};

// Runs a script against a fresh copy of the program. Called from several threads.
using Converse = std::function<rules::Outcome(const script::Script&, const Terms&)>;

// One generated conversation.
struct Plan {
  std::vector<script::Commands> moves;  // whichever are left out, the rest is a valid script
  bool alone = false;                   // it needs a program that has had no other conversation
  bool patient = false;                 // it is run alone and without haste, for faults that are slow to show
  bool bold = false;  // it keeps the triggers that do not always end the program, since a death may lie behind them
};

class Side {
 public:
  virtual ~Side() = default;

  // Has a first, plain conversation, to learn what the other methods need. Those may be called from several threads.
  virtual rules::Outcome meet(const Converse& converse) = 0;
  // Depends on nothing but its arguments.
  virtual Plan plan(std::uint64_t seed, std::uint64_t number) const = 0;
  // With repeats unrolled. The error is the index of a command that cannot be sent to this program.
  virtual std::expected<Acts, std::size_t> acts_of(const script::Commands& commands) const = 0;
  // The whole script: what it must say first, these commands, and a wait that gives a fault time to show.
  virtual script::Tree script_of(script::Commands commands) const = 0;
  // Plainer commands that may do the same harm.
  virtual script::Commands stand_ins(const script::Command& command) const = 0;
  // The same bytes as packets of other kinds; none if the command sends no packet, or its body suits only its own kind.
  virtual script::Commands other_kinds(const script::Command& command) const = 0;
  // Ends one conversation, and begins the next on a new connection to the same program.
  virtual script::Commands start_over() const = 0;
};

}  // namespace pipespec::search
