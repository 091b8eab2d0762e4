// A whole conversation without sockets, threads or a clock: the same script and peer give the same events every time.
#pragma once

#include "conversation/peer.h"
#include "host/session.h"

namespace pipespec::host {

struct MemoryLimits {
  Duration time = std::chrono::minutes(5);              // of the made-up clock
  std::uint64_t steps = 1'000'000;                      // wake-ups of the peer or the session
  std::uint64_t mebibytes = 1024;                       // that the peer may say it holds
  Duration monotonic_ahead = std::chrono::seconds(40);  // how far the made-up machine's other clock has drifted
};

// Past a limit the outcome is inconclusive. A peer that has been hung up on connects again when the script lets it.
rules::Outcome run_in_memory(const script::Script& script, conversation::Peer& peer, SessionOptions options = {},
                             MemoryLimits limits = {});

}  // namespace pipespec::host
