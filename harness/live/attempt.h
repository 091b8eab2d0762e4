// One script against one copy of a client: a fresh process, or with --listen the next that connects.
#pragma once

#include <atomic>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/cancellation.h"
#include "host/session.h"
#include "live/program_probe.h"
#include "live/switchboard.h"
#include "process/program.h"

namespace pipespec::live {

struct LiveOptions {
  std::vector<std::string> command;  // empty: start nothing, and listen
  bool isolate = true;
  Duration start_timeout = std::chrono::seconds(10);
  rules::Settings settings{};
  std::uint64_t memory_limit = 0;  // resident MiB of all its processes; 0: none
  bool one_at_a_time = false;      // the user says that it bears no second copy
};

struct AttemptOptions {
  host::Observer observer{};
  const base::Cancellation* cancellation = nullptr;  // in place of the run's
  Duration start_timeout{};                          // if it is longer than the run's
  std::function<void(process::Family&)> on_look{};   // on each turn, once the program has connected
  const SharedBaseline* baseline = nullptr;          // with one, the program is sampled
};

// What went wrong, in words that are the same whenever it does.
using Symptom = std::string;
using Symptoms = std::set<Symptom>;

// Empty unless it is a `must`.
Symptoms symptoms_of(const rules::Finding& finding);

struct AttemptResult {
  rules::Outcome outcome;
  bool connected = false;
  bool worked = false;                         // it was seen to
  Duration startup{};                          // until it connected, or we gave up
  Duration talked{};                           // from then on
  std::optional<conversation::Ending> ending;  // if it ended before we ended it
  std::string second_process;                  // another of its processes that connected

  // Only if it was cut short: what may explain that.
  std::string output;
  bool tried_input = false;
  bool tried_network = false;
  std::string stranger;  // a process that connected, and that we did not start

  // By the program, whatever the script had yet to do.
  bool cut_short() const { return !connected || ending || !second_process.empty(); }
  // Its `must` findings, or else why there is no verdict. Empty if nothing is wrong.
  Symptoms symptoms() const;
};

// Several threads may make attempts at once, unless there is no command.
class Attempts {
 public:
  Attempts(LiveOptions options, const base::Cancellation& cancellation);

  // Throws CannotRun if the command cannot be started.
  AttemptResult make(const script::Script& script, const AttemptOptions& options = {});

  // Call it while no attempt is being made.
  void run_copies_in(process::Session session) { session_ = session; }

  const LiveOptions& options() const { return options_; }
  bool cancelled() const { return cancellation_.requested(); }

 private:
  class Attempt;
  // What the first copy did when it was asked to end.
  enum class Manners : std::uint8_t { unknown, ends, has_to_be_killed };

  Duration time_to_end() const;

  LiveOptions options_;
  const base::Cancellation& cancellation_;
  std::atomic<Manners> manners_ = Manners::unknown;
  process::Session session_ = process::Session::own;
  std::optional<process::Spawner> spawner_;        // for a command
  std::optional<Switchboard> switchboard_;         // for a command that is not isolated
  base::FileDescriptor listener_;                  // for --listen
  std::deque<base::FileDescriptor> next_clients_;  // for --listen: accepted during an earlier case
};

}  // namespace pipespec::live
