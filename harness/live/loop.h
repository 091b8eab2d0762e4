// The one loop that joins sockets, and whatever surrounds them, to an actor's stream of events.
#pragma once

#include <map>

#include "base/cancellation.h"
#include "conversation/actor.h"
#include "live/socket_link.h"

namespace pipespec::live {

// What a run has beside its connections: a listener, a program, or both.
class Surroundings {
 public:
  virtual ~Surroundings() = default;

  // Adds what to wait for. Returns when to take a turn even if none of that is ready.
  virtual Time await(std::vector<pollfd>& descriptors) = 0;
  // Attaches new connections, and looks at the program.
  virtual void before_reading(Time now) = 0;
  // Tells the actor what it saw, which thus comes after the bytes that led up to it. False holds the actor this turn.
  virtual bool after_reading(Time) { return true; }
  // As conversation::Shell::stop_listening().
  virtual bool stop_listening() { return false; }
};

class Loop final : public conversation::Shell {
 public:
  // `peer` is the side at the other end. The actor hears of it before its first byte.
  conversation::ConnectionId attach(base::FileDescriptor socket, conversation::Side peer);

  // Until the actor is done. When it is cancelled, it takes in what has arrived and then stops the actor.
  void run(conversation::Actor& actor, Surroundings& surroundings, const base::Cancellation& cancellation);

  Time now() const override;
  SocketLink& link(conversation::ConnectionId connection) override { return links_.at(connection); }
  void release(conversation::ConnectionId connection) override;
  bool stop_listening() override { return surroundings_->stop_listening(); }
  conversation::ConnectionId latest() const { return attached_; }

 private:
  void announce(conversation::Actor& actor, Time now);
  void wait(const conversation::Actor& actor, Time wake, const base::Cancellation& cancellation);

  Surroundings* surroundings_ = nullptr;  // of the latest run()
  std::map<conversation::ConnectionId, SocketLink> links_;
  std::vector<conversation::ConnectionId> released_;
  conversation::ConnectionId attached_ = 0;
  conversation::ConnectionId announced_ = 0;
  Time clocks_due_{};
  std::vector<pollfd> descriptors_;
};

}  // namespace pipespec::live
