// What the parts of the checker share while they watch one connection.
#pragma once

#include "rules/findings.h"
#include "rules/status.h"

namespace pipespec::rules {

struct Context {
  const Settings& settings;
  Findings& findings;
  Status status{};
  Time now{};
  Time connected_at{};
  std::optional<Time> started_at{};
  Time busy_until{};  // the client may be sleeping out an old period until then, or the host was not reading
  bool unknown_sent = false;
  bool may_hang_up = false;  // the host has done something short of nonsense that a client may refuse

  bool live() const { return settings.source == Source::live; }
  // Whether the client can be held to the course of the conversation, and not only to the form of its packets.
  bool judging() const { return !status.provoked; }
  // When something that the client has owed since `since` is overdue.
  Time overdue(Time since) const { return std::max(since, busy_until) + settings.patience(); }
  std::string waited(Time since) const { return duration_text(now - since); }

  // Reports a timestamp that cannot have been taken between `earliest` and now.
  bool on_clock(std::uint64_t timestamp, std::optional<Time> earliest, RuleId rule, Field field) {
    if (!live()) return true;
    const Duration tolerance = settings.grace() / 2;
    const auto unsigned_time = [](Time time) { return static_cast<std::uint64_t>(std::max(time, Time{}).count()); };
    if (timestamp <= unsigned_time(now + tolerance) && (!earliest || timestamp >= unsigned_time(*earliest - tolerance)))
      return true;
    findings.at(field, rule, "the timestamp is {}, but CLOCK_MONOTONIC_RAW read {} ns when it arrived", timestamp,
                now.count());
    return false;
  }
};

// A timestamp as a time. Values past 2^62, which no real clock reaches, are cut so that sums cannot overflow.
constexpr Time time_of(std::uint64_t timestamp) { return Time(std::min(timestamp, std::uint64_t{1} << 62)); }

}  // namespace pipespec::rules
