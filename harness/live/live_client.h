// Runs scripts against a real client, as many at once as it bears, and blames it only for what the host did.
#pragma once

#include <mutex>

#include "live/attempt.h"
#include "live/control_copy.h"
#include "live/controls.h"
#include "live/quiet_host.h"
#include "live/seats.h"

namespace pipespec::live {

// Several threads may call run() at once, unless there is no command.
class LiveClient {
 public:
  LiveClient(LiveOptions options, const base::Cancellation& cancellation)
      : attempts_(std::move(options), cancellation), quiet_host_(attempts_) {}

  // If other copies may have spoilt the result, it runs the script again, and the observer sees a second `started`
  // event, which voids all before it. One with an on_turn steers a single run: it does not see the repeat, and unless
  // the copy failed to connect, it gets the result as it is, and must confirm a failure by a run without on_turn.
  // Throws CannotRun if the program cannot be tested at all.
  rules::Outcome run(const script::Script& script, const host::Observer& observer = {});
  std::size_t most_copies() const { return seats_.limit(); }
  const rules::Settings& settings() const { return attempts_.options().settings; }

 private:
  // An attempt, and how many copies ran at once with it.
  struct Witnessed {
    AttemptResult result;
    std::size_t company;
    bool alone;
  };

  void meet_program();
  void run_control_copy(Duration length, const host::Observer& observer, const base::Cancellation* cancellation);
  void provide_baseline(const script::Script& script, bool alone);
  rules::Outcome run_and_vet(const script::Script& script, const host::Observer& observer);
  Witnessed attempt(const script::Script& script, const host::Observer& observer, const Seats::Seat& seat);
  bool stands(const Witnessed& suspect, const Symptoms& known);
  rules::Outcome settle_alone(const script::Script& script, const host::Observer& observer, const Witnessed& suspect);
  void make_room(const Witnessed& suspect);
  Controls::Question question_about(const Witnessed& suspect);
  Duration crowded_start_timeout() const;
  void learn(const AttemptResult& alone);
  Symptoms own_symptoms();
  void give_up_if_it_throws(const std::function<void()>& work);
  void throw_if_given_up();

  Attempts attempts_;
  QuietHost quiet_host_;
  Seats seats_;
  FirstRun first_run_;
  std::optional<Controls> controls_;  // once the first run is over
  ControlCopy control_copy_{std::bind_front(&LiveClient::run_control_copy, this)};
  bool shares_badly_ = false;  // controls have shown it, so more copies would only disturb the cases

  std::mutex first_run_mutex_;
  std::mutex mutex_;
  Symptoms own_symptoms_;  // seen with no other copy running
  std::string given_up_;   // why no more copies are started
};

// Whether programs can have namespaces of their own. If that is wanted and not allowed, it says so in one line.
bool can_isolate(bool wanted);

}  // namespace pipespec::live
