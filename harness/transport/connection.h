// The client's link to a host, whatever carries it.
#pragma once

#include <functional>
#include <memory>

#include "transport/socket.h"

namespace pipespec::transport {

// One thread may read while another writes. The error timed_out means "try again", and may come before the timeout;
// after any other the connection is of no more use.
class Connection {
 public:
  virtual ~Connection() = default;

  // 0 is the end of the stream.
  virtual Result<std::size_t> read(MutableBytes into, Duration timeout) = 0;
  // May take only the first part of `bytes`.
  virtual Result<std::size_t> write(Bytes bytes, Duration timeout) = 0;
  // Ends a read that waits, and delivers what was written. The error says that some of it could not be delivered.
  virtual Result<void> close() = 0;
  // True if there is no host to protect the program from: the program then waits for room, and nothing is dropped.
  // Such a connection sends a periodic selection, if only an empty one, as the last of its first commands.
  virtual bool lossless() const { return false; }
};

using Connected = Result<std::unique_ptr<Connection>>;

// Called for each attempt to connect. A factory must not wait for a host to appear.
using ConnectionFactory = std::function<Connected()>;

inline bool timed_out(const Result<std::size_t>& result) { return !result && result.error() == std::errc::timed_out; }

}  // namespace pipespec::transport
