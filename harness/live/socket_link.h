// Our end of a real connection, which turns what arrives into events.
#pragma once

#include "base/descriptor.h"
#include "conversation/actor.h"
#include "conversation/socket_gauge.h"

namespace pipespec::live {

class SocketLink final : public conversation::Link {
 public:
  // Call receive() at least this often, so that a much longer gap shows that we were held up.
  static constexpr Duration reading_interval = std::chrono::milliseconds(50);

  SocketLink(base::FileDescriptor socket, conversation::ConnectionId id, conversation::Side peer);

  // What to poll for. Its descriptor is negative when there is nothing.
  pollfd interest(const conversation::Actor& actor) const;
  // Passes on all that has arrived, if the actor is reading.
  void receive(conversation::Actor& actor);
  // Whether the other end is known to be still open.
  bool open() const;
  conversation::Side peer() const { return peer_; }

  Time now() const override;
  std::optional<std::size_t> write(Bytes bytes) override;
  bool drained() const override;
  void shut(Direction direction) override;

 private:
  int unread() const;
  void read_all(conversation::Actor& actor);

  base::FileDescriptor socket_;
  conversation::ConnectionId id_;
  conversation::Side peer_;
  conversation::SocketGauge gauge_;
  std::optional<int> unread_;  // of what we wrote to a host, until it is known to have read all
  Time last_read_;             // when we last began to look
};

}  // namespace pipespec::live
