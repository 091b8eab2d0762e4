// A connection with no host behind it. Wrap it in recorded() to get a file.
#pragma once

#include "transport/connection.h"
#include "transport/handlers.h"

namespace pipespec::transport {

struct FileOnlyOptions {
  // Every counter is selected at this period. 0 selects none.
  std::chrono::duration<std::uint32_t, std::micro> period{10'000};
  // Whether to activate the timeline, if the client has one.
  bool timeline = true;
  // These get each of the client's packets in order, on the connection's own thread.
  Handlers handlers;
};

// The connection plays the host's part itself. It loses nothing: a write waits for handlers that are far behind,
// whatever its timeout, and close() returns once they have seen every packet.
ConnectionFactory file_only_connections(FileOnlyOptions options = {});

}  // namespace pipespec::transport
