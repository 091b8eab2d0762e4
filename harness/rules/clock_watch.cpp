#include "rules/clock_watch.h"

#include <algorithm>

#include "base/text.h"

namespace pipespec::rules {

void ClockWatch::on_clock(std::string_view name, Duration ahead) {
  constexpr std::size_t most_clocks = 8;  // Linux has three others; a transcript could name any number
  const auto known = std::ranges::find(others_, name, &Clock::name);
  if (known != others_.end()) {
    known->ahead = ahead;
  } else if (others_.size() < most_clocks) {
    others_.push_back({std::string(name), ahead});
  }
}

void ClockWatch::on_stamp(Time stamp, std::optional<Time> earliest, Time now, const Findings& findings, RuleId rule,
                          Field field) {
  constexpr Duration greatest_slack = std::chrono::milliseconds(250);
  const auto impossible = [&](Duration ahead) {
    // A stamp that is a little early does not speak against a clock that is far off.
    const Duration slack = std::clamp(abs(ahead) / 2, resolution / 2, greatest_slack);
    return stamp - ahead > now + (resolution / 2) || (earliest && stamp - ahead < *earliest - slack);
  };
  ++stamps_;
  greatest_lead_ = std::max(greatest_lead_, stamp - now);
  if (!ruled_out_at_ && impossible({})) {
    ruled_out_at_ = findings.place_of(field);
    rule_there_ = rule;
  }
  own_.reset();
  for (std::size_t index = 0; index < others_.size(); ++index) {
    Clock& clock = others_[index];
    clock.ruled_out |= impossible(clock.ahead);

    const bool closer = !own_ || clock.ahead < others_[*own_].ahead - resolution;
    if (ruled_out_at_ && !clock.ruled_out && abs(clock.ahead) >= resolution && closer) own_ = index;
  }
}

void ClockWatch::finish(Findings& findings, Duration tolerance) const {
  // Fewer may all have been held up on their way, and another case will tell.
  constexpr std::uint64_t stamps_that_should_tell = 20;
  const auto distance = [](const Clock& clock) {
    return fmt::format("{} {}", base::duration_text(abs(clock.ahead)), clock.ahead > Time{} ? "ahead of" : "behind");
  };
  // Stamps that are a little ahead are not put down to a clock that is far ahead.
  if (own_ && others_[*own_].ahead / 2 > std::max(greatest_lead_, Duration{})) {
    const bool little = greatest_lead_ <= tolerance;
    return findings.add({rule_there_,
                         little ? Level::should : Level::must,
                         "timestamps are up to " + base::duration_text(greatest_lead_) + " in the future",
                         ruled_out_at_,
                         {},
                         1,
                         little ? slightly_off : ""});
  }
  if (own_) {
    findings.report("clock.monotonic-raw",
                    fmt::format("the timestamps are from {}, which on this machine is {} CLOCK_MONOTONIC_RAW",
                                others_[*own_].name, distance(others_[*own_])),
                    ruled_out_at_);
    return;
  }
  for (const Clock& clock : others_) {
    const bool too_close = abs(clock.ahead) < resolution;
    const bool fits_closely = stamps_ != 0 && abs(greatest_lead_) < abs(clock.ahead) / 2;
    if (stamps_ == 0 || (!too_close && (clock.ruled_out || fits_closely || stamps_ < stamps_that_should_tell)))
      continue;
    findings.leave_unchecked(
        "clock.monotonic-raw",
        fmt::format("on this machine {} is only {} CLOCK_MONOTONIC_RAW, which is too close to tell", clock.name,
                    distance(clock)));
  }
}

}  // namespace pipespec::rules
