// A client without I/O, so that a whole conversation can run in memory, the same way every time.
#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"

namespace pipespec::conversation {

// What a peer has done that the host has not yet seen. While the host is not reading, the bytes pile up.
struct PeerOutput {
  ByteVector bytes;                      // sent to the host
  bool hung_up = false;                  // it closed the connection after those bytes
  std::uint64_t resident_mebibytes = 0;  // the memory that its program now holds
  std::optional<std::string> death;      // its program died, of this signal
};

class Peer {
 public:
  virtual ~Peer() = default;

  // The link came up. After on_disconnect() this may be called again.
  virtual void on_connect(Time now, PeerOutput& out) = 0;
  // One read's worth of the host's bytes.
  virtual void on_bytes(Time now, Bytes bytes, PeerOutput& out) = 0;
  // The host hung up, or shut down one direction.
  virtual void on_disconnect(Time now, PeerOutput& out) = 0;
  // Called once the time is wake_time() or later.
  virtual void on_wake(Time now, PeerOutput& out) = 0;
  // When it next has something to do unasked; `never` if nothing.
  virtual Time wake_time() const = 0;
};

}  // namespace pipespec::conversation
