// A host::Session on a real socket. Its owner polls, and calls receive() and then advance().
#pragma once

#include "base/descriptor.h"
#include "host/session.h"
#include "transport/socket.h"

namespace pipespec::live {

class SocketSession final : private conversation::Link {
 public:
  SocketSession(const script::Script& script, host::SessionOptions options)
      : session_(script, *this, std::move(options)) {}

  // Starts a conversation on a connection that was just accepted.
  void attach(base::FileDescriptor socket);
  // What to poll for. Its descriptor is negative when there is nothing.
  pollfd interest() const;
  // Passes on what has arrived.
  void receive();
  // Whether the client's end is known to be still open.
  bool open() const;

  host::Session& session() { return session_; }

 private:
  Time now() const override;
  std::optional<std::size_t> write(Bytes bytes) override;
  bool drained() const override;
  void shut(Direction direction) override;

  base::FileDescriptor socket_;
  ByteVector block_ = ByteVector(std::size_t{1} << 18);
  host::Session session_;
};

}  // namespace pipespec::live
