// Our end of a connection: a socket in a live run, a queue in memory.
#pragma once

#include <optional>

#include "base/bytes.h"

namespace pipespec::conversation {

class Link {
 public:
  // `at_once` closes as the end of a program does, with no shutdown and with what has arrived unread.
  enum class Direction : std::uint8_t { read, write, both, at_once };

  virtual ~Link() = default;
  virtual Time now() const = 0;
  // Never waits. Returns how many bytes were taken, or nothing if the other side has closed its end.
  virtual std::optional<std::size_t> write(Bytes bytes) = 0;
  // Whether the other side has read all that was written.
  virtual bool drained() const = 0;
  virtual void shut(Direction direction) = 0;
};

}  // namespace pipespec::conversation
