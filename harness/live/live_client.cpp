#include "live/live_client.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace pipespec::live {
namespace {

using Wish = Seats::Wish;

// Controls run for as long as the longest case does when the program keeps growing, and a little more.
Duration control_length(const rules::Settings& settings) { return (4 * settings.soak) + (2 * settings.patience()); }

std::size_t copies_that_fit(const FirstRun& first_run) {
  // Cases mostly wait, and their deadlines are long, so even a program that never rests gets this many.
  constexpr double busy_copies = 16;
  const double by_cpu = static_cast<double>(process::usable_cores()) / std::max(first_run.cores, 0.001);
  // Half of the room is for the controls.
  return std::min(process::room_for_copies(first_run.memory) / 2,
                  static_cast<std::size_t>(std::max(by_cpu, busy_copies)));
}

}  // namespace

rules::Outcome LiveClient::run(const script::Script& script, const host::Observer& observer) {
  if (attempts_.options().command.empty()) {
    const AttemptResult result = attempts_.make(script, {.observer = observer, .baseline = &control_copy_.baseline()});
    if (!result.connected && !attempts_.cancelled())
      throw process::CannotRun(explain(result, attempts_.options(), false));
    return result.outcome;
  }
  meet_program();
  return run_and_vet(script, observer);
}

// Until one copy has run only one is started, so a wrong command fails once and not many times over.
void LiveClient::meet_program() {
  const std::scoped_lock first_run_lock(first_run_mutex_);
  throw_if_given_up();
  if (controls_) return;
  give_up_if_it_throws([&] { first_run_ = quiet_host_.first_run(); });
  own_symptoms_ = first_run_.symptoms;
  constexpr double busy = 0.1;  // cores; the usual 32 copies of such a program fill a small machine
  if (first_run_.cores > busy) attempts_.run_copies_in(process::Session::shared);
  seats_.limit_to(attempts_.options().one_at_a_time ? 1 : copies_that_fit(first_run_));
  controls_.emplace(attempts_, harmless_script({}, first_run_.takes_selections, control_length(settings())));
}

void LiveClient::run_control_copy(Duration length, const host::Observer& observer,
                                  const base::Cancellation* cancellation) {
  static const SharedBaseline none;
  attempts_.make(only_sleeping(length, true), {.observer = observer, .cancellation = cancellation, .baseline = &none});
}

void LiveClient::provide_baseline(const script::Script& script, bool alone) {
  if (!alone) return control_copy_.run_beside();
  control_copy_.stop();
  if (watches_program(script)) control_copy_.run_alone(settings().soak + settings().patience());
}

rules::Outcome LiveClient::run_and_vet(const script::Script& script, const host::Observer& observer) {
  const bool steered = observer.on_turn != nullptr;
  const host::Observer repeat_observer = steered ? host::Observer() : observer;
  std::optional<Witnessed> suspect;
  for (;;) {
    Symptoms known;
    {
      const Seats::Seat seat(seats_, Wish::any);
      throw_if_given_up();
      if (!suspect || suspect->company > seats_.limit())
        suspect = attempt(script, suspect ? repeat_observer : observer, seat);
      const AttemptResult& result = suspect->result;
      const bool mere_suspicion = steered && result.connected && result.second_process.empty();
      if (result.symptoms().empty() || mere_suspicion || attempts_.cancelled()) return result.outcome;
      if (suspect->company > seats_.limit()) continue;
      known = own_symptoms();
      if (stands(*suspect, known)) return result.outcome;
    }
    const Seats::Seat seat(seats_, Wish::alone);
    throw_if_given_up();
    // Those who were alone before us may have settled it.
    if (suspect->company > seats_.limit() || known != own_symptoms()) continue;
    rules::Outcome outcome;
    give_up_if_it_throws([&] { outcome = settle_alone(script, repeat_observer, *suspect); });
    return outcome;
  }
}

LiveClient::Witnessed LiveClient::attempt(const script::Script& script, const host::Observer& observer,
                                          const Seats::Seat& seat) {
  // Where copies share badly, the control copy would take the place of a case.
  provide_baseline(script, seats_.limit() == 1 || shares_badly_);
  const bool beside_controls = controls_->running() || control_copy_.running();
  const AttemptOptions options{
      .observer = observer, .start_timeout = crowded_start_timeout(), .baseline = &control_copy_.baseline()};
  constexpr int most_tries = 4;  // a machine that holds us up in every one is too busy to judge on
  AttemptResult result = attempts_.make(script, options);
  for (int tries = 1; tries < most_tries && result.outcome.reason == rules::held_up_reason && !observer.on_turn;
       ++tries)
    result = attempts_.make(script, options);
  return {std::move(result), seat.company(), seat.company() == 1 && !beside_controls};
}

// Whether the result is the program's own doing, as far as can be told without holding up the other cases.
bool LiveClient::stands(const Witnessed& suspect, const Symptoms& known) {
  const AttemptResult& result = suspect.result;
  if (std::ranges::includes(known, result.symptoms()) && result.connected) return true;
  if (suspect.alone && !result.cut_short()) {
    learn(result);
    return true;
  }
  // Controls cannot show what is missing, such as the work of a copy that waits for a device.
  const bool controls_can_tell = result.outcome.verdict == conversation::Verdict::fail && !shares_badly_ &&
                                 (result.worked || !result.symptoms().contains("survival.keeps-working")) &&
                                 result.talked < control_length(settings());
  return !suspect.alone && controls_can_tell && controls_->ask(question_about(suspect)).symptoms.empty();
}

rules::Outcome LiveClient::settle_alone(const script::Script& script, const host::Observer& observer,
                                        const Witnessed& suspect) {
  controls_->stop();
  control_copy_.stop();
  quiet_host_.check(suspect.result);
  if (!suspect.alone) provide_baseline(script, true);
  const AttemptResult alone =
      suspect.alone ? suspect.result
                    : attempts_.make(script, {.observer = observer, .baseline = &control_copy_.baseline()});
  if (!suspect.alone) quiet_host_.check(alone);
  if (attempts_.cancelled()) return alone.outcome;
  learn(alone);
  if (!std::ranges::includes(alone.symptoms(), suspect.result.symptoms())) make_room(suspect);
  return alone.outcome;
}

// It went wrong only in company. As many controls, with no case beside them, show how many copies the program bears.
void LiveClient::make_room(const Witnessed& suspect) {
  constexpr std::size_t blind_step = 4;  // if they show nothing; three such steps lead from 32 to 1
  Controls::Question question = question_about(suspect);
  question.talked = std::min(question.talked, control_length(settings()));
  controls_->forget();
  const Controls::Answer answer = controls_->ask(question);
  controls_->forget();
  if (attempts_.cancelled()) return;
  shares_badly_ = shares_badly_ || !answer.symptoms.empty();
  seats_.limit_to(answer.symptoms.empty() ? suspect.company / blind_step : answer.sound);
  const Symptoms symptoms = answer.symptoms.empty() ? suspect.result.symptoms() : answer.symptoms;
  fmt::print(stderr, "pipespec: {} at a time from now on, since one went wrong only beside others ({})\n",
             seats_.limit() == 1 ? "one copy of the program runs"
                                 : fmt::format("{} copies of the program run", seats_.limit()),
             base::printable(*symptoms.begin()));
}

Controls::Question LiveClient::question_about(const Witnessed& suspect) {
  return {suspect.company, suspect.result.talked + settings().grace(), crowded_start_timeout(), own_symptoms()};
}

// Starts that share the machine take longer.
Duration LiveClient::crowded_start_timeout() const {
  constexpr int usual_crowd = 32;
  const Duration timeout = attempts_.options().start_timeout;
  return std::min(timeout + (usual_crowd * first_run_.startup), 4 * timeout);
}

void LiveClient::learn(const AttemptResult& alone) {
  const std::scoped_lock lock(mutex_);
  own_symptoms_.merge(alone.symptoms());
}

Symptoms LiveClient::own_symptoms() {
  const std::scoped_lock lock(mutex_);
  return own_symptoms_;
}

void LiveClient::give_up_if_it_throws(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    const std::scoped_lock lock(mutex_);
    given_up_ = error.what();
    throw;
  }
}

void LiveClient::throw_if_given_up() {
  const std::scoped_lock lock(mutex_);
  if (!given_up_.empty()) throw process::CannotRun(given_up_);
}

bool can_isolate(bool wanted) {
  const std::error_code error = wanted ? process::probe_isolation() : std::error_code();
  if (error)
    fmt::print(stderr, "pipespec: namespaces are not allowed here ({}), so all cases share one socket\n",
               error.message());
  return wanted && !error;
}

}  // namespace pipespec::live
