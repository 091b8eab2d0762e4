// One thing that happened in a conversation. The checker sees nothing else, and a transcript stores exactly these.
#pragma once

#include "base/bytes.h"
#include "conversation/ending.h"

namespace pipespec::conversation {

enum class EventKind : std::uint8_t {
  started,    // the client's program was started
  connected,  // a new connection, which starts a new conversation
  client_bytes,
  host_bytes,
  stalled,  // the host stopped reading
  resumed,
  host_shut_read,
  host_shut_write,
  host_hung_up,
  client_hung_up,
  deadline,  // Checker::deadline() passed, and everything that had arrived by then was delivered
  outgrew,   // the client's program passed the memory limit
  ended,     // the client's program ended
  finished,  // the host stopped judging, or the file ended
};

struct Event {
  EventKind kind;
  Time time{};
  Bytes bytes{};                // for client_bytes and host_bytes
  Ending ending{};              // for ended
  std::uint64_t mebibytes = 0;  // for outgrew: the limit
};

}  // namespace pipespec::conversation
