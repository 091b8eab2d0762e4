// Runs scripts against a real host: a fresh process for each, to which we are all the clients.
#pragma once

#include <mutex>
#include <semaphore>

#include "live/attempt.h"
#include "live/control_copy.h"
#include "process/program.h"

namespace pipespec::live {

// Several threads may call run() at once.
class LiveHost {
 public:
  // Throws CannotRun if the hosts are not isolated and another program has the socket's name.
  LiveHost(LiveOptions options, const base::Cancellation& cancellation);

  // Throws CannotRun if the program cannot be started, does not listen, or ends with no client at all.
  rules::Outcome run(const script::Script& script, const host::Observer& observer = {});
  const rules::Settings& settings() const { return options_.settings; }

 private:
  class Visit;

  void meet_program();
  bool copies_can_share();
  void check_that_it_lives_alone(Duration age);
  void start_lone_copy();

  LiveOptions options_;
  const base::Cancellation& cancellation_;
  // Starting is most of the work, so a few at a time leave the processor to the cases that are under way.
  std::counting_semaphore<> starts_{4};

  std::mutex first_run_mutex_;
  bool met_ = false;
  bool side_by_side_ = false;
  std::mutex turn_mutex_;  // if not
  std::string given_up_;   // why no more copies are started

  // The copy that no client visits. Only if it lives on is a host's end put down to its clients.
  std::mutex lone_mutex_;
  std::optional<process::Program> lone_;
  Time lone_since_{};
  Duration known_life_{};

  ControlCopy control_;  // last, since its thread uses the rest
};

}  // namespace pipespec::live
