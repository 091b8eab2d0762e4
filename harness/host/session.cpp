#include "host/session.h"

#include <fmt/format.h>

namespace pipespec::host {

using conversation::EventKind;

Session::Session(const script::Script& script, conversation::Shell& shell, SessionOptions options)
    : script_(script),
      shell_(shell),
      options_(std::move(options)),
      checker_(options_.settings,
               [this](wire::Sender sender, const wire::Frame& frame) {
                 log_.on_packet(sender, frame, checker_.status().packets);
                 if (options_.observer.on_packet) options_.observer.on_packet(sender, frame);
               }),
      outbox_(checker_.settings(), script.allow_huge) {}

void Session::on(conversation::Event event) {
  const bool client_leaves = event.kind == EventKind::hung_up && event.side == wire::Sender::client;
  if (done_ || (client_leaves && client_left_)) return;
  event.time = last_event_ = std::max(event.time, last_event_);
  if (client_leaves) client_left_ = checker_.status().linked;
  done_ = event.kind == EventKind::finished;
  if (options_.observer.on_event) options_.observer.on_event(event);
  log_.on_event(event);
  checker_.on(event);
  tell_news();

  if (event.kind == EventKind::connected) {
    if (next_step_ != 0) shell_.release(connection_);
    for (const std::string_view rule : std::span(script_.waived).first(next_step_ == 0 ? script_.waived.size() : 0))
      on({.kind = EventKind::waived,
          .time = event.time,
          .side = wire::Sender::host,
          .connection = event.connection,
          .text = rule});
    connection_ = event.connection;
    accepting_ = false;
    reading_ = writing_ = true;
    outbox_.clear(true);
  }
  if (client_leaves) reading_ = writing_ = false;
  const bool past_limit = !checker_.limit_passed().empty() && !options_.keep_listening;
  if (event.kind == EventKind::outgrew || event.kind == EventKind::ended || past_limit) stop("");
}

void Session::tell_news() {
  const Observer& observer = options_.observer;
  for (; findings_told_ < checker_.findings().size(); ++findings_told_) {
    if (observer.on_finding) observer.on_finding(checker_.findings()[findings_told_]);
  }
  if (!checker_.limit_passed().empty() && !std::exchange(limit_told_, true) && observer.on_notice)
    observer.on_notice(checker_.limit_passed());
}

void Session::advance(Time now) {
  now_ = now;
  wake_time_ = never;
  if (options_.observer.on_turn && !done_) options_.observer.on_turn(*this);
  if (std::exchange(write_failed_, false)) on({EventKind::hung_up, now, wire::Sender::client, {}, connection_});
  if (!done_ && now >= checker_.deadline()) on({EventKind::deadline, now, wire::Sender::host, {}, connection_});
  while (!done_ && (!accepting_ || next_step_ != 0)) {
    const bool given_up = client_left_ || (checker_.status().broken && !options_.keep_listening);
    if (given_up && next_step_ < script_.steps.size()) {
      next_step_ = script_.steps.size();
      step_is_new_ = true;
      blocked_since_ = never;
    }
    if (step_is_new_) step_started_ = shell_.now();
    if (next_step_ == script_.steps.size()) return settle();
    step_is_new_ = std::visit([this](const auto& action) { return run(action); }, script_.steps[next_step_].action);
    if (!step_is_new_ && !client_left_) return;
    ++next_step_;
    step_is_new_ = true;
  }
}

// A script need not wait for the answers to its last commands: they are judged all the same.
void Session::settle() {
  step_is_new_ = false;
  if (checker_.status().stalled) emit(EventKind::resumed);
  if (options_.keep_listening) {
    if (!reading_ && checker_.deadline() == never) finish();
    return;
  }
  const Time settled = checker_.settled_time(step_started_);
  if (settled <= now_) return finish();
  over(settled == never ? await_checker(checker_, step_started_, now_) : WaitState{WaitState::Kind::waiting, settled});
}

void Session::stop(std::string_view reason) {
  end_with(reason.empty() ? conversation::Verdict::pass : conversation::Verdict::inconclusive, reason);
}

void Session::end_with(conversation::Verdict verdict, std::string_view reason) {
  on({EventKind::finished, shell_.now(), wire::Sender::host, {}, connection_, 0, reason, verdict});
}

void Session::finish() {
  const bool past_limit = script_.profile == conversation::Profile::core && checker_.status().provoked;
  stop(past_limit
           ? "a command was malformed or longer than the client's max data length, which a core case may not send"
       : options_.doubt ? options_.doubt()
                        : "");
}

bool Session::give_up(conversation::Verdict verdict, const std::string& reason) {
  const std::size_t line = script_.steps[std::min(next_step_, script_.steps.size() - 1)].line;
  if (options_.keep_listening) {
    if (options_.observer.on_notice) options_.observer.on_notice(fmt::format("skips line {}: {}", line, reason));
    return true;
  }
  end_with(verdict, verdict == conversation::Verdict::skip ? reason : fmt::format("line {}: {}", line, reason));
  return true;
}

bool Session::over(const WaitState& state) {
  if (state.kind == WaitState::Kind::hopeless) return give_up(conversation::Verdict::inconclusive, state.reason);
  wake_time_ = std::min(wake_time_, state.wake_time);
  return state.kind == WaitState::Kind::met;
}

bool Session::run(const script::step::Send& send) {
  if (!writing_) return true;
  if (step_is_new_) {
    if (const auto refusal = outbox_.add(send, checker_.status())) {
      outbox_.clear();
      return give_up(refusal->lacks_counter ? conversation::Verdict::skip : conversation::Verdict::inconclusive,
                     refusal->reason);
    }
  }
  return joining_ || flush();
}

bool Session::flush() {
  const auto progress = outbox_.flush(shell_.link(connection_), [this](Bytes bytes) {
    blocked_since_ = never;
    emit(EventKind::bytes, bytes);
  });
  if (progress == Outbox::Progress::blocked) return write_stuck();
  blocked_since_ = never;
  if (progress == Outbox::Progress::pausing) return over({WaitState::Kind::waiting, outbox_.wake_time()});
  if (progress == Outbox::Progress::done) return true;
  // The client's last packets may still be unread, so the hang-up is told in the next round, after them.
  write_failed_ = true;
  writing_ = false;
  return over({WaitState::Kind::waiting, now_});
}

bool Session::write_stuck() {
  // A client that is blocked on us cannot read, so a stall ends when it has come to that.
  if (checker_.status().stalled) emit(EventKind::resumed);
  blocked_since_ = std::min(blocked_since_, shell_.now());
  const Time limit = blocked_since_ + checker_.settings().patience();
  if (now_ < limit) return over({WaitState::Kind::waiting, limit});
  const rules::Status& status = checker_.status();
  if (!status.provoked && status.answers_owed() != 0) return over(await_checker(checker_, blocked_since_, now_));
  blocked_since_ = never;
  writing_ = false;
  return status.provoked || give_up(conversation::Verdict::inconclusive, "the client has stopped reading");
}

bool Session::run(const script::step::Cut& cut) {
  outbox_.cut_next(cut);
  return true;
}

bool Session::run(script::step::Join) {
  joining_ = true;
  return true;
}

bool Session::run(script::step::Repeat repeat) {
  repeats_left_.push_back(repeat.count);
  return true;
}

bool Session::run(script::step::End end) {
  if (std::holds_alternative<script::step::Join>(script_.steps[end.start].action)) {
    joining_ = false;
    return !writing_ || flush();
  }
  if (--repeats_left_.back() == 0) {
    repeats_left_.pop_back();
  } else {
    next_step_ = end.start;
  }
  return true;
}

bool Session::run(script::step::Sleep sleep) {
  const Time end = step_started_ + sleep.duration;
  return now_ >= end || over({WaitState::Kind::waiting, end});
}

bool Session::run(script::step::Require require) {
  return checker_.status().lists(require.listed) ||
         give_up(conversation::Verdict::skip, fmt::format("the version table does not list the {} ({})",
                                                          name_of(require.listed), family_and_id(require.listed)));
}

bool Session::run(script::step::Control control) {
  const auto shut = [&](conversation::Link::Direction direction, EventKind kind) {
    shell_.link(connection_).shut(direction);
    reading_ = reading_ && direction == conversation::Link::Direction::write;
    writing_ = writing_ && direction == conversation::Link::Direction::read;
    emit(kind);
  };
  switch (control) {
    case script::step::Control::stall: emit(EventKind::stalled); break;
    case script::step::Control::resume: emit(EventKind::resumed); break;
    case script::step::Control::hang_up: shut(conversation::Link::Direction::both, EventKind::hung_up); break;
    case script::step::Control::shut_read: shut(conversation::Link::Direction::read, EventKind::shut_read); break;
    case script::step::Control::shut_write: shut(conversation::Link::Direction::write, EventKind::shut_write); break;
    case script::step::Control::reconnect: return reconnect();
  }
  return true;
}

// A client need not come back. If it does not, it has at least been seen to survive, and the script ends there.
bool Session::reconnect() {
  if (step_is_new_) {
    if (reading_ || writing_) run(script::step::Control::hang_up);
    accepting_ = true;
  }
  const Time end = step_started_ + checker_.settings().survival();
  if (accepting_ && now_ < end) return over({WaitState::Kind::waiting, end});
  if (accepting_) finish();
  return true;
}

bool Session::run(script::step::Expect expect) {
  if (step_is_new_) expectation_.emplace(expect, checker_, step_started_);
  return expect.what == script::step::Awaited::barrier ? barrier() : over(expectation_->poll(now_));
}

// While packets may be lost so may the answer, so ask again until one gets through.
bool Session::barrier() {
  const rules::Status& status = checker_.status();
  if (step_is_new_) directories_at_barrier_ = status.directories;
  const bool unanswered = status.directories == directories_at_barrier_ && !status.provoked && !status.stalled;
  const Duration interval = checker_.settings().grace();
  const bool lost = status.directories_owed == 0 ? !status.broken : status.excused && now_ >= last_request_ + interval;
  const bool ask = step_is_new_ || (unanswered && lost);
  if (ask) last_request_ = shell_.now();
  if (ask || blocked_since_ != never || outbox_.wake_time() != never) {
    step_is_new_ = ask && blocked_since_ == never;
    if (!run(script::step::Send{wire::PacketType::directory_request, {}})) return false;
  }
  if (status.excused && unanswered) wake_time_ = last_request_ + interval;
  return over(expectation_->poll(now_));
}

rules::Outcome Session::outcome() const {
  rules::Outcome outcome = checker_.outcome();
  outcome.exchange = log_.lines();
  return outcome;
}

}  // namespace pipespec::host
