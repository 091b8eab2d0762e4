// The seam between running and judging. A shell (sockets, or queues in memory) gives an actor events, and the actor
// writes through the shell's links. Neither knows which side the other plays.
#pragma once

#include "conversation/event.h"
#include "conversation/link.h"

namespace pipespec::conversation {

class Shell {
 public:
  virtual ~Shell() = default;
  virtual Time now() const = 0;
  // From the connection's `connected` event until it is released.
  virtual Link& link(ConnectionId connection) = 0;
  // Closes the connection, and forgets it.
  virtual void release(ConnectionId connection) = 0;
  // From now on connections are refused. False if the listener serves other programs too, and so stays.
  virtual bool stop_listening() = 0;
};

class Actor {
 public:
  virtual ~Actor() = default;

  // What the shell saw of the other side and its program.
  virtual void on(Event event) = 0;
  // Acts as far as it can. All that had arrived by `now` has been passed to on(), so a late shell cannot make the other
  // side look silent.
  virtual void advance(Time now) = 0;
  // Ends it early. With a reason there is no verdict, unless a rule is already broken.
  virtual void stop(std::string_view reason) = 0;

  // What the shell waits for before it calls advance() again.
  virtual Time wake_time() const = 0;
  virtual bool reading(ConnectionId connection) const = 0;
  virtual bool blocked_on_write(ConnectionId connection) const = 0;
  virtual bool done() const = 0;
};

}  // namespace pipespec::conversation
