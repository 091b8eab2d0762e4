// The steps of a session that only clients take. The checker, not this, decides whether a host is at fault.
#include <fmt/format.h>

#include "base/text.h"
#include "host/session.h"
#include "rules/host_watch.h"

namespace pipespec::host {
namespace {

using script::step::Awaited;
using enum WaitState::Kind;

// No descriptor tells when a host has read, or has room for another connection. The longer that takes, the less often
// we look, which leaves a busy machine to the hosts.
Time look_again(Time since, Time now) {
  using namespace std::chrono_literals;
  return now + std::clamp<Duration>((now - since) / 2, 1ms, 50ms);
}

// How long to wait for what a host does not owe. Nothing is judged by it, so a fuzzer's haste may shorten it.
Duration moment(const rules::Settings& settings) { return settings.patience() / 8; }

}  // namespace

bool Session::run(script::step::Connect connect) {
  if (step_is_new_) {
    next_order_ = connect.order;
    accepting_ = true;
    return over({waiting, now_});
  }
  if (!accepting_) {
    turned_away_ = false;
    return true;
  }
  // A host that is full may leave a crowd waiting, so the rest of that crowd only tries once.
  const rules::Settings& settings = checker_.settings();
  const bool crowd = checker_.host()->crowded();
  const Duration patience = !crowd ? settings.patience() : turned_away_ ? Duration{} : moment(settings);
  if (now_ < step_started_ + patience) return over({waiting, look_again(step_started_, now_)});
  accepting_ = false;
  turned_away_ = true;
  clients_.erase(client_);
  line_ = &no_line_;
  on({conversation::EventKind::refused, now_, wire::Sender::host, {}, latest_, patience.count()});
  return true;
}

bool Session::run(script::step::Turn turn) {
  using script::step::Turn;
  client_ = turn.client.value_or(named_client_);
  if (client_ != Turn::bystander && client_ != Turn::newcomer) named_client_ = client_;
  const auto line = lines_.find(clients_[client_]);
  line_ = line != lines_.end() ? &line->second : &no_line_;
  return true;
}

bool Session::run(const script::step::Compose& compose) {
  if (!line_->writing) return true;
  if (!step_is_new_) return flush();
  return run(script::step::Send{std::nullopt, {line_->client->compose(compose, shell_.now())}});
}

// A host may wait for its answers, so each sound client gives them, whatever the script is doing.
void Session::answer_host() {
  // A step that writes keeps its line to itself. So does a wait for the host to read all, which would never end.
  const auto step_has_line = [&] {
    if (step_is_new_ || next_step_ == script_.steps.size()) return false;
    const script::Action& action = script_.steps[next_step_].action;
    if (const auto* expect = std::get_if<script::step::Expect>(&action)) return expect->what == Awaited::read;
    return std::holds_alternative<script::step::Send>(action) || std::holds_alternative<script::step::End>(action) ||
           std::holds_alternative<script::step::Compose>(action);
  };
  for (auto& [id, line] : lines_) {
    if (!line.writing || done_ || (&line == line_ && step_has_line())) continue;
    const Time due = line.client->due();
    if (line.outbox.empty() && due != never && !line.stalled) {
      const rules::Service service = checker_.host()->service(id);
      if (!service.sound || service.in_packet) continue;
      // Or a host that lags would never be seen to have read all.
      if (due > now_ || service.unread) {
        wake_time_ = std::min(wake_time_, std::max(due, look_again(service.progress, now_)));
        continue;
      }
      line.outbox.add({std::nullopt, {line.client->answers(shell_.now())}}, line.client->status());
      wake_time_ = std::min(wake_time_, line.client->due());
    }
    if (!line.outbox.empty()) write(line);
  }
}

bool Session::host_not_reading() {
  if (checker_.host()->service(line_->id).owes_reading) return false;
  const Time end = line_->blocked_since + moment(checker_.settings());
  if (now_ < end) return over({waiting, end});
  line_->blocked_since = never;
  line_->writing = false;
  return true;
}

bool Session::await_host(Awaited what) {
  const rules::Settings& settings = checker_.settings();
  const rules::Service service = checker_.host()->service(line_->id);
  if (line_ == &no_line_ || !service.open) return true;
  if (what == Awaited::selection || what == Awaited::activation) {
    if (what == Awaited::selection ? line_->client->was_selected() : line_->client->was_activated()) return true;
    // A host that captures in rounds may first see our counters in one, and select them in the next.
    const Duration patience = settings.patience() * 3 / 4;
    if (now_ < step_started_ + patience) return over({waiting, step_started_ + patience});
    return give_up(conversation::Verdict::skip,
                   fmt::format("not tested: the host {} within {}",
                               what == Awaited::selection ? "selected no counters" : "did not activate the timeline",
                               base::duration_text(patience)));
  }
  if (what == Awaited::ack ? service.acked : !service.unread) return true;
  // What is not owed gets a moment all the same, so that what follows finds the host where the script meant it to be.
  const bool owed = what == Awaited::ack ? service.owes_ack : service.owes_reading;
  if (!owed && now_ >= std::max(service.progress, step_started_) + moment(settings)) return true;
  return over({waiting, look_again(step_started_, now_)});
}

// The host has a moment to act on the last packet, and all that it then owes is waited for.
void Session::settle_with_host() {
  step_is_new_ = false;
  const rules::HostWatch& host = *checker_.host();
  const Time end = step_started_ + (moment(checker_.settings()) / 2);
  if (!host.broken() && (now_ < end || !host.settled(step_started_))) {
    over({waiting, std::max(end, look_again(step_started_, now_))});
  } else if (script_.profile == conversation::Profile::core && !host.first_offence().empty()) {
    stop(fmt::format("{}, which a core case may not do", host.first_offence()));
  } else if (host.broken() || over(await_program(checker_, step_started_, now_))) {
    finish();
  }
}

}  // namespace pipespec::host
