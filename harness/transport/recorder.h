// Writes what passes through a connection to two recordings, one for each direction.
#pragma once

#include <string>

#include "transport/connection.h"

namespace pipespec::transport {

// Is given each connection's NAME, once its files are there.
using RecordingHandler = std::function<void(const std::string& name)>;

// A connection is written to NAME.client.bin and NAME.host.bin. The first connection's NAME is RUN, the second's RUN-2
// and so on. RUN is `prefix`, or, if anything is left of a run of that name, the first free of PREFIX.2, PREFIX.3 ...
// A file that cannot be created fails the connection; one that cannot be written fails its close().
ConnectionFactory recorded(ConnectionFactory connections, std::string prefix, RecordingHandler on_recording = {});

}  // namespace pipespec::transport
