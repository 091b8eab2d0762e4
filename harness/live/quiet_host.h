// What a program does by itself, with a host that asks for next to nothing.
#pragma once

#include "live/attempt.h"
#include "process/room.h"

namespace pipespec::live {

// What the program's first run showed. It has that run to itself, before any case, and its host says nothing after the
// ack for the first `quiet_start`.
struct FirstRun {
  static constexpr Duration quiet_start = std::chrono::milliseconds(200);

  Duration startup{};
  std::uint64_t memory = 0;  // the most that it held, as in a process::Footprint
  double cores = 0;          // how many it kept busy
  bool takes_selections = false;
  Symptoms symptoms;
};

// One thread at a time may use it, while no other copy of the program runs.
class QuietHost {
 public:
  explicit QuietHost(Attempts& attempts) : attempts_(attempts) {}

  // Throws as check() does.
  FirstRun first_run();
  // If `result` was cut short, and a quiet host's conversation is too, throws CannotRun with the likely cause and the
  // remedy: then no case is to blame, and the others would only say the same.
  void check(const AttemptResult& result);

 private:
  bool ends_by_itself(const AttemptResult& quiet);

  Attempts& attempts_;
  Duration startup_{};
  Duration known_life_{};  // a run that is cut short before this needs no check
};

// A host that says nothing for this long, after the ack or in place of it.
script::Script only_sleeping(Duration length, bool acknowledge);

// Why no client connected, or why the program cannot be tested, with the remedy and the end of what it printed.
std::string explain(const AttemptResult& result, const LiveOptions& options, bool connected_before);

}  // namespace pipespec::live
