// Puts what can be seen of a program into its stream of events, beside what a control copy of it does.
#pragma once

#include <mutex>

#include "conversation/actor.h"
#include "process/sampler.h"
#include "rules/vitals.h"

namespace pipespec::live {

// What the control copy has shown so far. Its own thread feeds it, and every case's thread reads it.
class SharedBaseline {
 public:
  // Each event of the control's conversation.
  void on(const conversation::Event& event);
  void restart();
  std::optional<conversation::Baseline> get() const;

 private:
  rules::BaselineWatch watch_;
  mutable std::mutex mutex_;
  std::optional<conversation::Baseline> latest_;
};

class ProgramProbe {
 public:
  ProgramProbe(conversation::Side side, const SharedBaseline& baseline) : side_(side), baseline_(baseline) {}

  // Call it on every turn once the program has connected, or listens. `printed` is in bytes.
  void look(conversation::Actor& actor, conversation::ConnectionId connection, process::Family& family, pid_t main,
            std::uint64_t printed);

 private:
  conversation::Side side_;
  const SharedBaseline& baseline_;
  process::Sampler sampler_;
  Time due_{};
  std::int64_t most_threads_ = 0;
  Duration baseline_told_ = Duration::min();
};

}  // namespace pipespec::live
