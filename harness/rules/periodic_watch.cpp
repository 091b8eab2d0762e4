#include "rules/periodic_watch.h"

#include "base/text.h"

namespace pipespec::rules {

namespace {

// How long a busy scheduler keeps a sampling thread waiting, most times and at worst.
constexpr Duration usual_delay = std::chrono::milliseconds(6);
constexpr Duration worst_delay = std::chrono::milliseconds(40);
// A median means little with fewer intervals; and with many, a small delay in most of them is no accident.
constexpr std::uint64_t least_intervals = 5;
constexpr std::uint64_t many_intervals = 20;
// Among this many, even a busy scheduler leaves one in fifty with no more delay than a timer's rounding.
constexpr std::uint64_t very_many_intervals = 500;
constexpr Duration least_delay = std::chrono::milliseconds(2);

}  // namespace

void PeriodicWatch::on_echo(const Selection& echo) {
  start(echo);
  echo_place_ = context_.findings.place_of(in_body(0));
}

void PeriodicWatch::start(const Selection& echo) {
  finish();
  const Duration old_period = selection_.period();
  selection_.on_echo(echo);
  for (const std::uint16_t uid : selection_.active()) {
    Track& track = tracks_[uid];
    track = {.last_timestamp = track.last_timestamp};
  }
  ++round_;
  seen_in_round_ = 0;
  context_.status.capturing = !selection_.active().empty();
  round_started_ = context_.status.capturing ? context_.now + old_period : never;
}

void PeriodicWatch::take_as_echoed(const Selection& command) {
  const auto& counters = context_.status.counters;
  Selection echo = command;
  std::erase_if(echo.uids, [&](std::uint16_t uid) { return !counters || counters->find(uid) == nullptr; });
  selection_.on_command(command);
  start(echo);
}

void PeriodicWatch::on_capture(const wire::CaptureView& capture, Time stamp) {
  const Bounds held_to = bounds();
  const bool changing = selection_.changing();
  for (std::size_t next = 0; const wire::Sample sample : capture.samples) {
    const std::size_t place = next++;
    const auto* counter = selection_.admit(sample.uid, stamp, in_body(samples_at(capture.kind) + (6 * place), 2));
    if (counter == nullptr) continue;
    Track& track = tracks_[sample.uid];
    const bool second_copy = counter->repeated && capture.timestamp == track.last_timestamp;
    if (track.last_timestamp && capture.timestamp <= *track.last_timestamp && !second_copy) {
      context_.findings.at(in_body(0, 8), "capture.timestamps-rise",
                           "uid {} is stamped {}, after {} in an earlier packet", sample.uid, capture.timestamp,
                           *track.last_timestamp);
    } else if (stamp > counter->stale_after.value_or(Time::min()) && !changing && !counter->repeated) {
      // Only now is it sure that the sample belongs to this selection and not to the one before or after.
      measure(sample.uid, track, stamp, held_to);
    }
    // The first sample of a delta may cover any time at all.
    if (track.samples != 0 && !changing) {
      track.values.place = {place, capture.samples.size()};
      track.values.add(sample.value);
    }
    track.last_timestamp = capture.timestamp;
    ++track.samples;
    if (std::exchange(track.last_round, round_) != round_) ++seen_in_round_;
  }
  if (seen_in_round_ != 0 && seen_in_round_ == selection_.active().size()) {
    ++round_;
    ++context_.status.capture_rounds;
    seen_in_round_ = 0;
    round_started_ = context_.now;
  }
}

// A busy scheduler delays a sample and never hurries one, so only the upper bounds have slack in them.
PeriodicWatch::Bounds PeriodicWatch::bounds() const {
  const Duration period = selection_.period();
  const auto longest = [&](Duration delay) { return (period * 7 / 5) + context_.settings.scaled(delay); };
  return {period * 2 / 3, longest(least_delay), longest(usual_delay), longest(worst_delay)};
}

inline void PeriodicWatch::measure(std::uint16_t uid, Track& track, Time stamp, const Bounds& bounds) {
  Intervals& intervals = track.intervals;
  const Duration interval = stamp - std::exchange(intervals.last_stamp, stamp);
  if (!intervals.first_stamp) {
    intervals.first_stamp = stamp;
    return;
  }
  ++intervals.count;
  intervals.too_short += interval < bounds.too_short ? 1 : 0;
  intervals.prompt += interval <= bounds.prompt ? 1 : 0;
  intervals.late += interval > bounds.late ? 1 : 0;
  intervals.very_late += interval > bounds.very_late ? 1 : 0;
  Window& window = track.window;
  window.length += interval;
  window.slower += interval > window.slow ? 1 : 0;
  if (++window.count >= static_cast<std::int64_t>(many_intervals) && window.length >= trend_window)
    end_window(uid, window);
}

void PeriodicWatch::end_window(std::uint16_t uid, Window& window) {
  const Duration period = selection_.period();
  const Duration mean = window.length / window.count;
  // One window may hold a burst that catches up, or a busy moment of the machine.
  const bool bad = mean < period * 2 / 3 || 10 * window.slower > 9 * window.count;
  const bool first = window.slow == Duration::max();
  window = {.slow = first ? (std::max(period, mean) * 7 / 5) + context_.settings.scaled(usual_delay / 2) : window.slow,
            .bad_running = bad && !first ? window.bad_running + 1 : 0};
  if (window.bad_running != 2 || !context_.live() || context_.findings.has("capture.timestamps-on-clock")) return;
  const auto excused = context_.looking_back_to(context_.now - (2 * trend_window));
  context_.findings.report(
      "capture.period-kept",
      fmt::format("the echo promises a period of {}, but after {} uid {} comes every {}", base::duration_text(period),
                  context_.waited(selection_.sent_at()), uid, base::duration_text(mean)),
      echo_place_);
}

void PeriodicWatch::judge_period(std::uint16_t uid, const Intervals& intervals) {
  if (intervals.count < least_intervals || context_.findings.has("capture.timestamps-on-clock")) return;
  const auto count = static_cast<std::int64_t>(intervals.count);
  const Duration mean = (intervals.last_stamp - *intervals.first_stamp) / count;
  // A client that catches up after being held up sends a burst, but never more samples than the time had room for.
  const Time start = context_.live() ? std::min(selection_.sent_at(), *intervals.first_stamp) : *intervals.first_stamp;
  const auto samples = context_.live() ? static_cast<std::int64_t>(tracks_[uid].samples) - 1 : count;
  const bool fast = 2 * intervals.too_short > intervals.count &&
                    (intervals.last_stamp - start) / samples < selection_.period() * 2 / 3;
  // Loss cannot explain this if the later half of the time had no excuse for it.
  const bool never_prompt =
      intervals.count >= very_many_intervals && 50 * intervals.prompt < intervals.count &&
      context_.excuses.cause_since(context_.now - ((context_.now - selection_.sent_at()) / 2)).empty();
  const bool slow = never_prompt || 2 * intervals.very_late > intervals.count ||
                    (intervals.count >= many_intervals && 4 * intervals.late > 3 * intervals.count);
  if (!fast && !slow) return;
  const auto excused = context_.looking_back_to(never_prompt ? never : selection_.sent_at());
  context_.findings.report(
      "capture.period-kept",
      fmt::format("the echo promises a period of {}, but {} of uid {}'s {} intervals are much {}; their mean is {}",
                  base::duration_text(selection_.period()),
                  fast           ? intervals.too_short
                  : never_prompt ? intervals.count - intervals.prompt
                                 : intervals.late,
                  uid, intervals.count, fast ? "shorter" : "longer", base::duration_text(mean)),
      echo_place_);
}

void PeriodicWatch::report_missing(const std::string& how) {
  const auto& active = selection_.active();
  const auto missing =
      std::ranges::find_if(active, [&](std::uint16_t uid) { return tracks_[uid].last_round != round_; });
  context_.findings.report(
      "capture.every-uid-arrives",
      fmt::format("uid {} was echoed with a period of {}, but {} {}; {} of the {} echoed uids are missing", *missing,
                  base::duration_text(selection_.period()),
                  tracks_[*missing].samples == 0 ? "was not captured" : "its captures stopped", how,
                  active.size() - seen_in_round_, active.size()),
      echo_place_);
}

Time PeriodicWatch::deadline() const {
  if (selection_.changing()) return selection_.deadline();
  return round_started_ == never ? never : context_.overdue(round_started_) + selection_.period();
}

void PeriodicWatch::expire() {
  if (selection_.changing()) {
    selection_.expire();
  } else {
    report_missing("for " + context_.waited(round_started_));
    context_.status.broken = true;
  }
  round_started_ = never;
}

void PeriodicWatch::finish() {
  if (!context_.judging()) return;
  std::uint64_t most = 0;
  Time earliest_end = never;
  Time latest_end{};
  for (const std::uint16_t uid : selection_.active()) {
    const Track& track = tracks_[uid];
    judge_period(uid, track.intervals);
    if (context_.live()) values_.on_run(uid, selection_.period(), track.values);
    most = std::max(most, track.intervals.count);
    const Time end = track.samples != 0 ? time_of(*track.last_timestamp) : Time::min() / 4;
    earliest_end = std::min(earliest_end, end);
    latest_end = std::max(latest_end, end);
  }
  // A recording has no deadlines, but the other counters show that there was time.
  if (!context_.live() && most >= least_intervals &&
      latest_end - earliest_end > context_.settings.grace() + (5 * selection_.period())) {
    if (seen_in_round_ != 0) report_missing(fmt::format("while others went on for {} periods", most));
  }
}

}  // namespace pipespec::rules
