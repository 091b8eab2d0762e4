// What the parts of the checker share while they watch one connection.
#pragma once

#include "base/text.h"
#include "rules/clock_watch.h"
#include "rules/excuses.h"
#include "rules/status.h"

namespace pipespec::rules {

struct Context {
  const Settings& settings;
  Findings& findings;
  ClockWatch& clock;
  Status status{};
  Excuses excuses{};
  Time now{};
  Time connected_at{};
  std::optional<Time> started_at{};
  Time busy_until{};  // the client may be sleeping out an old period until then, or the host was not reading
  bool unknown_sent = false;

  bool live() const { return settings.source == Source::live; }
  // Whether the client can be held to the course of the conversation, and not only to the form of its packets.
  bool judging() const { return !status.provoked; }
  // When something that the client has owed since `since` is overdue.
  Time overdue(Time since) const { return std::max(since, busy_until) + settings.patience(); }
  std::string waited(Time since) const { return base::duration_text(now - since); }

  // For as long as the result lives, an excuse that has ended counts too, if it ended after `since`.
  Findings::Excused looking_back_to(Time since) { return {findings, excuses.cause_since(since)}; }

  // The timestamp on the protocol's clock. Reports one that cannot have been taken between `earliest` and now on the
  // client's own clock, and returns nothing if it is too far off to use.
  std::optional<Time> on_clock(std::uint64_t timestamp, std::optional<Time> earliest, RuleId rule, Field field) {
    if (!live()) return time_of(timestamp);
    clock.on_stamp(time_of(timestamp), earliest, now, findings, rule, field);
    const Time stamp = clock.corrected(timestamp);
    const Duration tolerance = settings.stamp_tolerance();
    if (stamp > now + tolerance || (earliest && stamp < *earliest - tolerance)) {
      findings.at(field, rule, "the timestamp is {}, but CLOCK_MONOTONIC_RAW read {} ns when it arrived", timestamp,
                  now.count());
      return std::nullopt;
    }
    if (stamp > now + ClockWatch::resolution) {
      findings.suspect(field, rule, ClockWatch::slightly_off, "the timestamp is {} in the future",
                       base::duration_text(stamp - now));
    }
    return stamp;
  }
};

}  // namespace pipespec::rules
