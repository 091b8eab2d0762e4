// Copies of the program that get a harmless host. If as many of them run side by side, for as long, and none goes
// wrong, then it was not its neighbours that made a case fail.
#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "live/attempt.h"

namespace pipespec::live {

// Acknowledges, keeps quiet for `quiet_start`, and then only samples slowly and asks for the directory, for `length`.
// It selects because a program may take its device only then.
script::Script harmless_script(Duration quiet_start, bool select, Duration length);

// Several threads may use it at once.
class Controls {
 public:
  Controls(Attempts& attempts, script::Script script) : attempts_(attempts), script_(std::move(script)) {}
  Controls(const Controls&) = delete;
  Controls& operator=(const Controls&) = delete;
  ~Controls() { stop(); }

  struct Question {
    std::size_t copies;
    Duration talked;         // how long each must have been connected
    Duration start_timeout;  // for those that have yet to be started
    Symptoms own;            // what the program does by itself too, and so is not held against company
  };
  struct Answer {
    std::size_t sound = 0;
    Symptoms symptoms;  // of the others
  };

  // Starts the copies that are missing, and waits for all. They then run on, for the next question.
  Answer ask(const Question& question);
  bool running() const;
  // Ends those that run. What they have shown still counts. Nobody may be asking meanwhile.
  void stop();
  // Stops, and drops that too.
  void forget();

 private:
  struct Copy {
    Time connected = never;
    Time stopped = never;
    bool finished = false;  // by itself, and not by stop()
    Symptoms symptoms;
    std::jthread thread;
  };

  void run(Copy& copy, Duration start_timeout, const base::Cancellation& cancellation);

  Attempts& attempts_;
  script::Script script_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<base::Cancellation> stopping_;  // while any may run
  std::list<Copy> copies_;
};

}  // namespace pipespec::live
