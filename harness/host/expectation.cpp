#include "host/expectation.h"

#include "base/text.h"
#include "rules/findings.h"

namespace pipespec::host {

using enum WaitState::Kind;

WaitState await_checker(const rules::Checker& checker, Time started, Time now) {
  // A client is allowed its whole period before it answers, and a period can be over an hour.
  const Duration patience = checker.settings().patience();
  if (checker.deadline() - now <= 8 * patience) return {waiting};
  if (now < started + patience) return {waiting, started + patience};
  if (checker.status().stalled) return {hopeless, never, "the script waits for the client while it is not reading"};
  return {hopeless, never, "the client's period is too long to wait for; a larger --timeout-scale waits longer"};
}

WaitState await_program(const rules::Checker& checker, Time started, Time now) {
  const Time end = started + checker.program().worth_watching();
  return !any_must(checker.findings()) && now < end ? WaitState{waiting, end} : WaitState{met};
}

Expectation::Expectation(script::step::Expect expect, const rules::Checker& checker, Time now)
    : expect_(expect), checker_(checker), started_(now), total_at_start_(total()) {}

std::uint64_t Expectation::total() const {
  const rules::Status& status = checker_.status();
  if (expect_.what == script::step::Awaited::captures) return status.capture_rounds;
  return expect_.what == script::step::Awaited::jobs ? status.jobs : status.event_packets;
}

WaitState Expectation::poll(Time now) const {
  const rules::Status& status = checker_.status();
  if (expect_.what == script::step::Awaited::survival) {
    const WaitState watching = until(started_ + checker_.settings().survival(), now);
    return watching.kind == met ? await_program(checker_, started_, now) : watching;
  }
  if (expect_.what == script::step::Awaited::calm) return await_program(checker_, started_, now);
  if (expect_.what == script::step::Awaited::soak) return until(started_ + checker_.settings().soak, now);
  if (!status.linked) return {met};
  // After nonsense the client owes no answer. It gets a moment to give one, so that what follows still reaches it.
  if (status.provoked)
    return status.answers_owed() == 0 ? WaitState{met} : until(started_ + (checker_.settings().patience() / 8), now);
  switch (expect_.what) {
    case script::step::Awaited::metadata: return answer(status.packets == 0, now);
    case script::step::Awaited::barrier:
    case script::step::Awaited::directory: return answer(status.directories_owed != 0, now);
    case script::step::Awaited::echo: return answer(status.echoes_owed != 0, now);
    case script::step::Awaited::timeline: return answer(status.timeline_directory_owed, now);
    case script::step::Awaited::captures: return captures(now);
    case script::step::Awaited::jobs: return jobs(now);
    case script::step::Awaited::messages: return messages(now);
    case script::step::Awaited::work: return work(now);
    default: break;
  }
  if (status.answers_owed() != 0) return answer(true, now);
  if (status.quiet_time - now > 8 * checker_.settings().patience())
    return {hopeless, never, "the old period is too long to wait out"};
  return until(status.quiet_time, now);
}

WaitState Expectation::until(Time time, Time now) { return now >= time ? WaitState{met} : WaitState{waiting, time}; }

WaitState Expectation::answer(bool owed, Time now) const {
  return owed ? await_checker(checker_, started_, now) : WaitState{met};
}

// A client may refuse a selection that asks too much of a counter set. Then there is nothing to wait for.
WaitState Expectation::nothing_selected() const {
  if (checker_.status().selection_refused) return {met};
  return {hopeless, never, "no such selection is running, so no captures can come"};
}

WaitState Expectation::captures(Time now) const {
  const rules::Status& status = checker_.status();
  if (status.echoes_owed != 0) return answer(true, now);
  if (!status.capturing) return nothing_selected();
  // Seven are enough to judge a long period, and more would only make the run slow.
  const std::uint64_t seen = total() - total_at_start_;
  const bool enough = seen >= expect_.count || (seen >= 7 && now >= started_ + checker_.settings().patience());
  return answer(!enough, now);
}

WaitState Expectation::jobs(Time now) const {
  const rules::Status& status = checker_.status();
  if (status.echoes_owed != 0) return answer(true, now);
  if (!status.selecting_jobs) return nothing_selected();
  if (total() - total_at_start_ >= expect_.count || (total() == total_at_start_ && any_must(checker_.findings())))
    return {met};
  // One of the checker's deadlines may be about to say that the silence is the client's fault.
  const Time end = started_ + checker_.settings().patience() + checker_.settings().grace();
  if (now < end || total() > total_at_start_) return until(end, now);
  // Half brackets are a long job, or a fault that more of them will prove.
  const Time long_end = end + (2 * checker_.settings().patience());
  if (status.job_captures != 0 && now < long_end) return {waiting, long_end};
  return {hopeless, never,
          "no job was captured from its start to its end; keep the program running jobs during the case"};
}

// A program may be loading its model. Until it reports an event, nothing that a timeline can get wrong has been seen.
WaitState Expectation::work(Time now) const {
  const rules::Status& status = checker_.status();
  if (status.timeline_directory_owed) return answer(true, now);
  if (status.event_packets != 0 || !status.lists(wire::PacketType::activate_timeline) || any_must(checker_.findings()))
    return {met};
  const Duration timeout = checker_.settings().start_timeout;
  if (now < started_ + timeout) return {waiting, started_ + timeout};
  if (checker_.settled_time(started_ + (timeout / 2)) == never) return answer(true, now);  // it may be in half a packet
  return {hopeless, never,
          "the program reported no event within " + base::duration_text(timeout) +
              "; keep it working during the case, or give it longer with --start-timeout"};
}

WaitState Expectation::messages(Time now) const {
  const rules::Status& status = checker_.status();
  if (status.timeline_directory_owed) return answer(true, now);
  // One of the checker's deadlines may be about to say that the silence is the client's fault.
  const Time end = started_ + checker_.settings().patience() + (2 * checker_.settings().grace());
  if (status.timeline_disturbed) {
    if (now < end) return {waiting, end};
    return {hopeless, never,
            "events flowed up to a command and then stopped: either that stops the timeline, or the program went idle; "
            "keep it working during the case"};
  }
  if (total() - total_at_start_ >= expect_.count || !status.lists(wire::PacketType::activate_timeline)) return {met};
  // A program with nothing to report is within its rights.
  if (!status.timeline_restarting) return until(started_ + (2 * checker_.settings().grace()), now);
  if (now < end || status.messages_since_activation) return until(end, now);
  return {hopeless, never,
          "events flowed before the deactivation and nothing did after the activation: either the timeline does not "
          "restart, or the program went idle; keep it working during the case"};
}

}  // namespace pipespec::host
