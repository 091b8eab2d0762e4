// It waits with poll() and not an event library, because a verdict depends on the exact order: take the time, read all
// that has arrived, and only then judge the deadlines.
#include "live/loop.h"

#include <algorithm>

#include "base/clock.h"

namespace pipespec::live {
namespace {

using conversation::EventKind;

// The other clocks drift by 0.05% at most, which in this time is well below what can be told.
constexpr Duration clock_interval = std::chrono::seconds(1);

void tell_clocks(conversation::Actor& actor, conversation::ConnectionId connection) {
  constexpr std::pair<clockid_t, std::string_view> clocks[] = {
      {CLOCK_MONOTONIC, "CLOCK_MONOTONIC"}, {CLOCK_BOOTTIME, "CLOCK_BOOTTIME"}, {CLOCK_REALTIME, "CLOCK_REALTIME"}};
  for (const auto& [id, name] : clocks) {
    constexpr Duration undisturbed = std::chrono::microseconds(100);  // or we were not running between the readings
    for (Time before = base::now();; before = base::now()) {
      const Time other = base::now(id);
      if (base::now() - before > undisturbed) continue;
      actor.on({EventKind::clock, before, conversation::Side::host, {}, connection, (other - before).count(), name});
      break;
    }
  }
}

}  // namespace

Time Loop::now() const { return base::now(); }

conversation::ConnectionId Loop::attach(base::FileDescriptor socket, conversation::Side peer) {
  ++attached_;
  links_.try_emplace(attached_, std::move(socket), attached_, peer);
  return attached_;
}

// The actor may be in the middle of this very connection's event.
void Loop::release(conversation::ConnectionId connection) {
  link(connection).shut(conversation::Link::Direction::both);
  released_.push_back(connection);
}

void Loop::run(conversation::Actor& actor, Surroundings& surroundings, const base::Cancellation& cancellation) {
  surroundings_ = &surroundings;
  for (bool cancelled = cancellation.requested(); !actor.done(); cancelled = descriptors_.front().revents != 0) {
    const Time now = base::now();
    surroundings.before_reading(now);
    announce(actor, now);
    for (auto& [id, link] : links_) link.receive(actor);
    const bool free_to_act = surroundings.after_reading(now);
    if (cancelled) return actor.stop("interrupted");
    if (free_to_act) actor.advance(now);
    for (const conversation::ConnectionId id : std::exchange(released_, {})) links_.erase(id);
    if (actor.done()) return;
    wait(actor, free_to_act ? actor.wake_time() : never, cancellation);
  }
}

void Loop::announce(conversation::Actor& actor, Time now) {
  if (now >= clocks_due_) {
    for (const auto& [id, link] : links_) {
      if (id <= announced_ && link.peer() == conversation::Side::client) tell_clocks(actor, id);
    }
    clocks_due_ = now + clock_interval;
  }
  while (announced_ < attached_) {
    ++announced_;
    actor.on({EventKind::connected, base::now(), conversation::Side::client, {}, announced_});
    if (link(announced_).peer() == conversation::Side::client) tell_clocks(actor, announced_);
  }
}

void Loop::wait(const conversation::Actor& actor, Time wake, const base::Cancellation& cancellation) {
  descriptors_.assign(1, cancellation.descriptor());
  wake = std::min(wake, surroundings_->await(descriptors_));
  if (announced_ < attached_) wake = {};
  if (!links_.empty()) wake = std::min(wake, base::now() + SocketLink::reading_interval);
  for (const auto& [id, link] : links_) descriptors_.push_back(link.interest(actor));
  base::wait_for(descriptors_, wake - base::now());
}

}  // namespace pipespec::live
