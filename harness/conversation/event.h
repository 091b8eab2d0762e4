// One thing that happened. A verdict is a function of the stream of these, and a transcript stores exactly them.
#pragma once

#include "base/bytes.h"
#include "conversation/ending.h"
#include "conversation/sample.h"
#include "conversation/verdict.h"
#include "wire/packet_type.h"

namespace pipespec::conversation {

using Side = wire::Sender;
constexpr std::string_view name_of_side(Side side) { return side == Side::client ? "client" : "host"; }
constexpr Side other(Side side) { return side == Side::client ? Side::host : Side::client; }

// Connections count from 1. An event about the program or the run has the number of its latest connection.
using ConnectionId = std::uint32_t;

enum class EventKind : std::uint8_t {
  started,    // the side's program was started
  judged,     // the side is judged too, though we did not start it
  waived,     // the rule in `text` is left to another case
  connected,  // a new connection
  refused,    // no connection to the side could be made, for `amount` ns
  clock,      // the clock that `text` names is `amount` ns ahead of the protocol's
  bytes,      // the side sent these
  took,       // the side has read from its socket; if `amount` is 0, all that was there
  stalled,    // the side stopped reading
  resumed,
  filled,  // the side's socket may have been full; if that is because we were held up, then for `amount` ns

  shut_read,
  shut_write,
  hung_up,
  deadline,  // the checker's deadline passed, and everything that had arrived by then was delivered
  sample,    // of the side's program
  baseline,  // what a control copy of that program has done so far
  outgrew,   // the side's program passed the memory limit of `amount` MiB
  ended,     // the side's program ended
  finished,  // the run is over, with `verdict` unless a rule was broken; `text` is the reason
};

struct Event {
  EventKind kind;
  Time time{};
  Side side = Side::client;
  Bytes bytes{};
  ConnectionId connection = 1;
  std::int64_t amount = 0;
  std::string_view text{};
  Verdict verdict = Verdict::pass;
  Ending ending{};
  const Sample* sample = nullptr;
  const Baseline* baseline = nullptr;
};

// What a person reads of it after the side's name, such as "hangs up". Empty for bytes, and for the run's own affairs.
std::string describe(const Event& event);

}  // namespace pipespec::conversation
