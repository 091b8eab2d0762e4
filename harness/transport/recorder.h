// Writes what passes through a connection to two recordings, one for each direction.
#pragma once

#include <string>

#include "transport/connection.h"

namespace pipespec::transport {

// The first connection is written to PREFIX.client.bin and PREFIX.host.bin, the second to PREFIX-2.client.bin and so
// on. A file that cannot be created fails the connection; one that cannot be written fails its close().
ConnectionFactory recorded(ConnectionFactory connections, std::string prefix);

}  // namespace pipespec::transport
