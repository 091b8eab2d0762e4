// What the parts of the checker share while they watch one connection.
#pragma once

#include "base/text.h"
#include "rules/clock_watch.h"
#include "rules/excuses.h"
#include "rules/program_watch.h"
#include "rules/status.h"
#include "rules/trend.h"

namespace pipespec::rules {

// Four times what the machine's own clocks may drift apart in one window of a trend.
inline constexpr Duration least_drift = trend_window / 500;

struct Context {
  const Settings& settings;
  Findings& findings;
  ClockWatch& clock;
  ProgramWatch* program = nullptr;  // only a live run has one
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
  // Whether nothing having come since `since` is more than an excuse can explain.
  bool silent_without_excuse(Time since) const {
    return !excuses.in_force() && now >= overdue(std::max(since, excuses.last_end()));
  }
  std::string waited(Time since) const { return base::duration_text(now - since); }

  // For as long as the result lives, an excuse that has ended counts too, if it ended after `since`.
  Findings::Excused looking_back_to(Time since) { return {findings, excuses.cause_since(since)}; }

  // Reports a clock that runs fast or slow. `delays` follows one kind of timestamp.
  void follow_drift(Trend& delays, Time stamp, RuleId rule, Field field) {
    constexpr Duration harmful = std::chrono::milliseconds(50);
    if (status.excused) return delays.restart();
    const auto moved = delays.add(now, (now - stamp).count());
    if (!moved || abs(Duration(moved->change)) < settings.scaled(harmful)) return;
    findings.at(field, rule, "the timestamps keep {} their arrival: by {} in {}",
                moved->change > 0 ? "falling behind" : "gaining on", base::duration_text(abs(Duration(moved->change))),
                base::duration_text(moved->time));
  }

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
