#include "runner/relayed_pair.h"

#include <fmt/format.h>

#include "base/text.h"
#include "rules/host_watch.h"

namespace pipespec::runner {

using conversation::EventKind;
using conversation::other;
using conversation::Side;

RelayedPair::RelayedPair(live::Loop& loop, Console& console, const rules::Settings& settings, Time program_started,
                         base::FileDescriptor client, base::FileDescriptor host)
    : loop_(loop),
      console_(console, console.connections + 1),
      number_(static_cast<conversation::ConnectionId>(console.connections)),
      host_process_(host),
      ends_{{{loop.attach(std::move(client), Side::client)}, {loop.attach(std::move(host), Side::host)}}},
      checker_(settings, [this](Side sender, const wire::Frame& frame) {
        if (sender == Side::host) count(frame);
        console_.on_packet(sender, frame);
      }) {
  tell({EventKind::started, program_started, Side::client});
  tell({EventKind::judged, program_started, Side::host});
}

std::optional<Side> RelayedPair::side_of(conversation::ConnectionId link) const {
  if (link == end(Side::client).link) return Side::client;
  return link == end(Side::host).link ? std::optional(Side::host) : std::nullopt;
}

void RelayedPair::count(const wire::Frame& frame) {
  activations_ += frame.header.type == wire::PacketType::activate_timeline ? 1 : 0;
  selections_ += frame.header.type == wire::PacketType::periodic_selection && frame.header.length > 4 ? 1 : 0;
}

// The checker sees the two connections as one.
void RelayedPair::on(conversation::Event event) {
  const Side side = *side_of(event.connection);
  if (done_ || (side == Side::host && (event.kind == EventKind::connected || event.kind == EventKind::filled))) return;
  if (event.kind == EventKind::bytes && !end(other(side)).shut) append(end(other(side)).outgoing, event.bytes);
  if (event.kind == EventKind::hung_up) {
    end(side).hung_up = true;
    left_first_ = left_first_.value_or(side);
  }
  if (event.kind == EventKind::hung_up || event.kind == EventKind::took) last_progress_ = event.time;
  tell(std::move(event));
}

void RelayedPair::tell(conversation::Event event) {
  event.connection = number_;
  event.time = last_event_ = std::max(event.time, last_event_);
  console_.on_event(event);
  checker_.on(event);
  for (; findings_told_ < checker_.findings().size(); ++findings_told_)
    console_.on_finding(checker_.findings()[findings_told_]);
  if (!checker_.limit_passed().empty() && !std::exchange(limit_told_, true))
    console_.on_notice(checker_.limit_passed());
}

// Each side feels the other's pace, as it would with no relay between them.
void RelayedPair::forward_to(Side side) {
  End& to = end(side);
  End& from = end(other(side));
  conversation::Link& link = loop_.link(to.link);
  if (!to.outgoing.empty()) {
    const auto taken = link.write(to.outgoing);
    to.shut = !taken;
    to.outgoing.erase(to.outgoing.begin(),
                      to.outgoing.begin() + static_cast<std::ptrdiff_t>(taken.value_or(to.outgoing.size())));
    if (taken != 0) last_progress_ = loop_.now();
    if (to.shut && !from.hung_up) loop_.link(from.link).shut(conversation::Link::Direction::read);
  }
  to.blocked = !to.outgoing.empty();
  if (to.blocked && side == Side::host && !from.held) tell({EventKind::filled, loop_.now(), Side::client});
  if (std::exchange(from.held, to.blocked) != to.blocked)
    tell({to.blocked ? EventKind::stalled : EventKind::resumed, loop_.now(), side});
  if (from.hung_up && !to.blocked && !std::exchange(to.shut, true)) link.shut(conversation::Link::Direction::write);
}

// A program may stop profiling whenever it likes, and from then on neither side owes anything.
Time RelayedPair::deadline() const { return left_first_ == Side::client ? never : checker_.deadline(); }

Time RelayedPair::wake_time() const {
  if (!left_first_ || deadline() != never) return deadline();
  // What one side sent last must reach the other, which then has a moment to close its end.
  const rules::Settings& settings = checker_.settings();
  const bool forwarding = end(Side::host).blocked || end(Side::client).blocked;
  const bool both_gone = end(Side::host).hung_up && end(Side::client).hung_up;
  return last_progress_ + (forwarding ? settings.patience() : both_gone ? Duration{} : settings.grace());
}

void RelayedPair::advance(Time now) {
  if (done_) return;
  forward_to(Side::host);
  forward_to(Side::client);
  // A host that its user has stopped has not hung up on anyone.
  if (left_first_ == Side::host && host_process_.visible() && host_process_.ended() && !end(Side::client).blocked)
    return finish();
  if (now >= deadline()) tell({EventKind::deadline, now, Side::host});
  if (left_first_ && now >= wake_time()) return finish();
  console_.flush();
}

void RelayedPair::finish() {
  if (std::exchange(done_, true)) return;
  std::string doubt;
  if (left_first_ == Side::host && host_process_.visible() && host_process_.ended())
    doubt = fmt::format("the host {} while the client was connected", describe(host_process_.ending()));
  if (const std::size_t left = end(Side::host).outgoing.size(); left != 0)
    doubt = fmt::format("the host did not take the client's last {}", base::counted(left, "byte"));
  tell({.kind = EventKind::finished,
        .time = loop_.now(),
        .text = doubt,
        .verdict = doubt.empty() ? conversation::Verdict::pass : conversation::Verdict::inconclusive});
  const bool acked = checker_.status().acked;
  console_.say(Side::host,
               fmt::format("sent {}, with {} of counters and {} of the timeline{}",
                           base::counted(checker_.host()->packets(), "packet"), base::counted(selections_, "selection"),
                           base::counted(activations_, "activation"),
                           !acked                            ? "; it sent no ack, so the client could send no data"
                           : selections_ + activations_ == 0 ? "; it asked for no data, as when no capture is running"
                                                             : ""));
  console_.summarise(checker_);
  console_.flush();
  for (const End& one : ends_) loop_.release(one.link);
}

}  // namespace pipespec::runner
