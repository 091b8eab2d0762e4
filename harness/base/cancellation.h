// Tells every thread of a run to stop, from another thread or from a signal.
#pragma once

#include "base/descriptor.h"

namespace pipespec::base {

class Cancellation {
 public:
  Cancellation();
  Cancellation(const Cancellation&) = delete;
  Cancellation& operator=(const Cancellation&) = delete;
  ~Cancellation();

  // From now until it is destroyed, SIGINT, SIGTERM and SIGHUP request it.
  void on_signals() const;
  void request() const;
  bool requested() const;
  // Readable once it is requested.
  pollfd descriptor() const { return {event_.get(), POLLIN, 0}; }

 private:
  FileDescriptor event_;
};

}  // namespace pipespec::base
