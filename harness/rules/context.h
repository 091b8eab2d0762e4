// What the parts of the checker share while they watch one connection.
#pragma once

#include "base/text.h"
#include "rules/findings.h"
#include "rules/status.h"

namespace pipespec::rules {

// A timestamp as a time. Values past 2^62, which no real clock reaches, are cut so that sums cannot overflow.
constexpr Time time_of(std::uint64_t timestamp) { return Time(std::min(timestamp, std::uint64_t{1} << 62)); }

struct Context {
  const Settings& settings;
  Findings& findings;
  Status status{};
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

  // Reports a timestamp that cannot have been taken between `earliest` and now. False if it is too far off to use.
  bool on_clock(std::uint64_t timestamp, std::optional<Time> earliest, RuleId rule, Field field) {
    if (!live()) return true;
    const Time stamp = time_of(timestamp);
    const Duration tolerance = settings.grace() / 2;
    if (stamp > now + tolerance || (earliest && stamp < *earliest - tolerance)) {
      findings.at(field, rule, "the timestamp is {}, but CLOCK_MONOTONIC_RAW read {} ns when it arrived", timestamp,
                  now.count());
      return false;
    }
    if (stamp > now + std::chrono::milliseconds(2)) {
      findings.suspect(
          field, rule,
          "the timestamp is {} in the future; is it from CLOCK_MONOTONIC, which drifts from CLOCK_MONOTONIC_RAW?",
          base::duration_text(stamp - now));
    }
    return true;
  }
};

}  // namespace pipespec::rules
