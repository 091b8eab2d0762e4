#include "host/session.h"

#include <fmt/format.h>

#include "host/skip_reason.h"
#include "rules/host_watch.h"

namespace pipespec::host {

using conversation::EventKind;

namespace {

rules::Settings with_haste(rules::Settings settings, const script::Script& script) {
  settings.haste = script.haste;
  return settings;
}

}  // namespace

Session::Session(const script::Script& script, conversation::Shell& shell, SessionOptions options)
    : script_(script),
      shell_(shell),
      options_(std::move(options)),
      checker_(with_haste(options_.settings, script),
               [this](wire::Sender sender, const wire::Frame& frame) {
                 log_.on_packet(sender, frame);
                 if (heard_ != nullptr && heard_->client) heard_->client->on_packet(sender, frame);
                 if (options_.observer.on_packet) options_.observer.on_packet(sender, frame);
               }),
      no_line_{.id = 1, .outbox = {checker_.settings(), false}, .reading = false, .writing = false} {}

bool Session::reading(conversation::ConnectionId connection) const {
  const auto line = lines_.find(connection);
  return line != lines_.end() && line->second.reading && !line->second.stalled;
}

bool Session::blocked_on_write(conversation::ConnectionId connection) const {
  const auto line = lines_.find(connection);
  return line != lines_.end() && line->second.blocked_since != never;
}

void Session::on(conversation::Event event) {
  const auto found = lines_.find(event.connection);
  Line* const line = heard_ = found != lines_.end() ? &found->second : nullptr;
  const bool peer_leaves = event.kind == EventKind::hung_up && event.side != script_.plays && line != nullptr;
  if (done_ || (peer_leaves && line->left)) return;
  event.time = last_event_ = std::max(event.time, last_event_);
  if (peer_leaves && plays_host()) client_left_ = checker_.status().linked;
  done_ = event.kind == EventKind::finished;
  if (options_.observer.on_event) options_.observer.on_event(event);
  log_.on_event(event);
  checker_.on(event);
  tell_news();

  if (event.kind == EventKind::connected) {
    for (const std::string_view rule : std::span(script_.waived).first(next_step_ == 0 ? script_.waived.size() : 0))
      on({.kind = EventKind::waived,
          .time = event.time,
          .side = wire::Sender::host,
          .connection = event.connection,
          .text = rule});
    open_line(event.connection);
  }
  if (peer_leaves) {
    line->left = true;
    line->reading = line->writing = false;
    line->blocked_since = never;
  }
  const bool past_limit = !checker_.limit_passed().empty() && !options_.keep_listening;
  if (event.kind == EventKind::outgrew || event.kind == EventKind::ended || past_limit) stop("");
}

// A host has one line at a time, and clients have any number.
void Session::open_line(conversation::ConnectionId id) {
  std::erase_if(lines_, [&](const auto& entry) {
    const Line& line = entry.second;
    const bool over = plays_host() || (!line.reading && !line.writing && line.left);
    if (over) shell_.release(line.id);
    return over;
  });
  line_ = &lines_.try_emplace(id, id, Outbox(checker_.settings(), script_.allow_huge, script_.plays)).first->second;
  latest_ = no_line_.id = clients_[client_] = id;
  if (!plays_host()) line_->client.emplace(next_order_);
  accepting_ = false;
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
  for (auto& [id, line] : lines_) {
    if (std::exchange(line.write_failed, false))
      on({EventKind::hung_up, now, conversation::other(script_.plays), {}, id});
  }
  if (!done_ && now >= checker_.deadline()) on({EventKind::deadline, now, script_.plays, {}, latest_});
  if (!plays_host()) answer_host();
  while (!done_ && (!accepting_ || next_step_ != 0 || !plays_host())) {
    const bool broken = plays_host() ? checker_.status().broken : checker_.host()->broken();
    const bool given_up = client_left_ || (broken && !options_.keep_listening);
    if (given_up && next_step_ < script_.steps.size()) {
      next_step_ = script_.steps.size();
      step_is_new_ = true;
      line_->blocked_since = never;
    }
    if (step_is_new_) step_started_ = shell_.now();
    if (next_step_ == script_.steps.size()) return plays_host() ? settle() : settle_with_host();
    step_is_new_ = std::visit([this](const auto& action) { return run(action); }, script_.steps[next_step_].action);
    if (!step_is_new_ && !client_left_) return;
    ++next_step_;
    step_is_new_ = true;
  }
}

// A script need not wait for the answers to its last commands: they are judged all the same.
void Session::settle() {
  step_is_new_ = false;
  if (line_->stalled) run(script::step::Control::resume);
  if (options_.keep_listening) {
    if (!line_->reading && checker_.deadline() == never) finish();
    return;
  }
  const Time settled = checker_.settled_time(step_started_);
  if (settled <= now_) {
    if (over(await_program(checker_, step_started_, now_))) finish();
    return;
  }
  over(settled == never ? await_checker(checker_, step_started_, now_) : WaitState{WaitState::Kind::waiting, settled});
}

void Session::stop(std::string_view reason) {
  end_with(reason.empty() ? conversation::Verdict::pass : conversation::Verdict::inconclusive, reason);
}

void Session::end_with(conversation::Verdict verdict, std::string_view reason) {
  on({EventKind::finished, shell_.now(), script_.plays, {}, latest_, 0, reason, verdict});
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
  if (!line_->writing) return true;
  if (step_is_new_) {
    if (const auto refusal = line_->outbox.add(send, line_->client ? line_->client->status() : checker_.status())) {
      line_->outbox.clear();
      return give_up(refusal->lacks_counter ? conversation::Verdict::skip : conversation::Verdict::inconclusive,
                     refusal->reason);
    }
  }
  return joining_ || flush();
}

Outbox::Progress Session::write(Line& line) {
  const auto progress = line.outbox.flush(shell_.link(line.id), [&](Bytes bytes) {
    line.blocked_since = never;
    emit(line, EventKind::bytes, bytes);
  });
  const bool blocked = progress == Outbox::Progress::blocked;
  if (blocked && line.blocked_since == never && !plays_host()) emit(line, EventKind::filled);
  line.blocked_since = blocked ? std::min(line.blocked_since, shell_.now()) : never;
  if (progress == Outbox::Progress::pausing) wake_time_ = std::min(wake_time_, line.outbox.wake_time());
  if (progress != Outbox::Progress::closed) return progress;
  // The other side's last packets may still be unread, so the hang-up is told in the next round, after them.
  line.write_failed = true;
  line.writing = false;
  wake_time_ = now_;
  return progress;
}

bool Session::flush() {
  const Outbox::Progress progress = write(*line_);
  if (progress == Outbox::Progress::blocked) return plays_host() ? write_stuck() : host_not_reading();
  return progress == Outbox::Progress::done;
}

bool Session::write_stuck() {
  // A client that is blocked on us cannot read, so a stall ends when it has come to that.
  if (line_->stalled) run(script::step::Control::resume);
  const Time limit = line_->blocked_since + checker_.settings().patience();
  if (now_ < limit) return over({WaitState::Kind::waiting, limit});
  const rules::Status& status = checker_.status();
  if (!status.provoked && status.answers_owed() != 0) return over(await_checker(checker_, line_->blocked_since, now_));
  line_->blocked_since = never;
  line_->writing = false;
  return status.provoked || give_up(conversation::Verdict::inconclusive, "the client has stopped reading");
}

bool Session::run(const script::step::Cut& cut) {
  line_->outbox.cut_next(cut);
  return true;
}

bool Session::run(script::step::Join) {
  joining_ = true;
  return true;
}

bool Session::run(script::step::Repeat repeat) {
  repeats_.push_back({repeat.count, repeat.longest == never ? never : shell_.now() + repeat.longest});
  if (repeat.pressing) repeats_.back().press.emplace(repeat.count, checker_, now_);
  return true;
}

bool Session::run(script::step::End end) {
  if (std::holds_alternative<script::step::Join>(script_.steps[end.start].action)) {
    joining_ = false;
    return !line_->writing || flush();
  }
  Rounds& rounds = repeats_.back();
  const bool taken = !rounds.press || !line_->writing || shell_.link(line_->id).drained();
  if (rounds.press && !over(rounds.press->end_round(shell_.now(), taken))) return false;
  if (rounds.press ? !rounds.press->goes_on() : --rounds.left == 0 || shell_.now() >= rounds.until) {
    repeats_.pop_back();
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

void Session::shut(Line& line, conversation::Link::Direction direction) {
  using enum conversation::Link::Direction;
  if (&line == &no_line_) return;
  shell_.link(line.id).shut(direction);
  line.reading = line.reading && direction == write;
  line.writing = line.writing && direction == read;
  line.left |= !plays_host() && direction >= both;
  if (!line.writing) line.blocked_since = never;
  emit(line, direction == read    ? EventKind::shut_read
             : direction == write ? EventKind::shut_write
                                  : EventKind::hung_up);
}

bool Session::run(script::step::Control control) {
  using enum script::step::Control;
  using Direction = conversation::Link::Direction;
  switch (control) {
    case stall:
    case resume:
      line_->stalled = control == stall;
      if (line_ != &no_line_) emit(*line_, line_->stalled ? EventKind::stalled : EventKind::resumed);
      break;
    case hang_up: shut(*line_, Direction::both); break;
    case shut_read: shut(*line_, Direction::read); break;
    case shut_write: shut(*line_, Direction::write); break;
    case vanish: shut(*line_, Direction::at_once); break;
    case hang_up_all:
      for (auto& [id, line] : lines_) {
        if (id != clients_[script::step::Turn::bystander] && !line.left) shut(line, Direction::both);
      }
      break;
    case script::step::Control::reconnect: return this->reconnect();
    case unlisten:
      return shell_.stop_listening() || give_up(conversation::Verdict::skip, std::string(shared_listener_reason));
  }
  return true;
}

// A client need not come back. If it does not, it has at least been seen to survive, and the script ends there.
bool Session::reconnect() {
  if (step_is_new_) {
    if (line_->reading || line_->writing) run(script::step::Control::hang_up);
    accepting_ = true;
  }
  const Time end = step_started_ + checker_.settings().survival();
  if (accepting_ && now_ < end) return over({WaitState::Kind::waiting, end});
  if (std::exchange(accepting_, false)) next_step_ = script_.steps.size() - 1;
  return true;
}

bool Session::run(script::step::Expect expect) {
  if (expect.what < script::step::Awaited::barrier) return await_host(expect.what);
  // A mock host waits for as long as it takes, since an ack without the metadata could be in the wrong byte order.
  const bool unheard = expect.what == script::step::Awaited::metadata && checker_.status().packets == 0;
  if (step_is_new_) expectation_.emplace(expect, checker_, step_started_);
  if (unheard && options_.keep_listening && line_->reading) return false;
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
  if (ask || line_->blocked_since != never || line_->outbox.wake_time() != never) {
    step_is_new_ = ask && line_->blocked_since == never;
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
