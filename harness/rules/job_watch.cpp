#include "rules/job_watch.h"

#include "base/text.h"

namespace pipespec::rules {

void JobWatch::on_echo(const Selection& echo) {
  selection_.on_echo(echo);
  brackets_ = {};
  last_bracket_ = context_.now;
  context_.status.selecting_jobs = !selection_.active().empty();
  // gatord sends object id 0. Another id may stand for an object that never runs.
  silent_since_ = context_.status.selecting_jobs && selection_.key() == 0 ? context_.now : never;
  event_packets_at_echo_ = context_.status.event_packets;
}

void JobWatch::on_capture(const wire::CaptureView& capture, Time stamp) {
  silent_since_ = never;
  const bool before = capture.kind == wire::CaptureKind::pre_job;
  auto& samples = brackets_.samples[before ? 0 : 1];
  std::size_t at = samples_at(capture.kind);
  bool enough_seen = false;
  for (const wire::Sample sample : capture.samples) {
    const Field field = in_body(std::exchange(at, at + 6), 2);
    if (selection_.admit(sample.uid, stamp, field) != nullptr) enough_seen |= ++samples[sample.uid] == proof;
  }
  const auto& active = selection_.active();
  if (active.empty() || selection_.changing()) return;
  const auto excused = context_.looking_back_to(last_bracket_);
  if (enough_seen && samples.size() < active.size() && !context_.findings.has("capture.jobs-bracketed")) {
    const auto missing = std::ranges::find_if(active, [&](std::uint16_t uid) { return !samples.contains(uid); });
    context_.findings.at(type_word, "capture.jobs-bracketed", "uid {} was echoed, but is in none of {} {}s", *missing,
                         proof, name_of(type_of(capture.kind)));
  }
  before ? open(capture) : close(capture);
  if (context_.live()) follow_trends();
}

void JobWatch::follow_trends() {
  const auto follow = [&](Trend& trend, std::int64_t unpaired, std::string_view fault) {
    if (context_.status.excused) return trend.restart();
    const auto moved = trend.add(context_.now, unpaired);
    if (!moved || moved->change < static_cast<std::int64_t>(proof)) return;
    context_.findings.at(type_word, "capture.jobs-bracketed",
                         "ever more {}: {} more in {}, beside {} whole pairs in all", fault, moved->change,
                         base::duration_text(moved->time), brackets_.closed);
  };
  follow(brackets_.unclosed_trend, brackets_.unclosed, "pre-job captures have no post-job capture");
  follow(brackets_.unopened_trend, brackets_.unopened, "post-job captures have no pre-job capture");
}

// Jobs that went with the events, and then end while the events go on, have not ended for lack of work.
void JobWatch::on_timeline_packet() {
  if (context_.status.excused) event_packets_at_bracket_ = context_.status.event_packets;  // they may have piled up
  const std::uint64_t work = context_.status.event_packets - event_packets_at_bracket_;
  const bool were_steady = brackets_.closed >= static_cast<std::int64_t>(4 * proof) &&
                           event_packets_at_bracket_ - event_packets_at_echo_ >= proof;
  if (!were_steady || brackets_.opened_since_close != 0 || selection_.changing() || work < proof ||
      !context_.silent_without_excuse(last_bracket_))
    return;
  context_.findings.report(
      "capture.jobs-bracketed",
      fmt::format("per-job captures stopped after {} jobs; none came for {}, while {} timeline packets reported work",
                  brackets_.closed, context_.waited(last_bracket_), work));
  context_.status.broken = true;
}

void JobWatch::open(const wire::CaptureView& capture) {
  const Time stamp = time_of(capture.timestamp);
  if (brackets_.open.size() < most_open_objects) ++brackets_.open[capture.object_id];
  ++brackets_.unclosed;
  if (brackets_.opened_since_close++ == 0) brackets_.first_opened = stamp;
  if (brackets_.opened_since_close >= proof && stamp - brackets_.first_opened > context_.settings.patience() / 2) {
    context_.findings.at(type_word, "capture.jobs-bracketed",
                         "{} pre-job captures over {} have had no post-job capture", brackets_.opened_since_close,
                         base::duration_text(stamp - brackets_.first_opened));
  }
}

void JobWatch::close(const wire::CaptureView& capture) {
  const auto job = brackets_.open.find(capture.object_id);
  if (job == brackets_.open.end()) {
    ++brackets_.unopened;
    if (++brackets_.never_opened < proof) return;
    context_.findings.at(in_body(8, 8), "capture.jobs-bracketed",
                         "{} post-job captures in a row had no pre-job capture with their object id before them",
                         brackets_.never_opened);
    return;
  }
  if (--job->second == 0) brackets_.open.erase(job);
  brackets_.opened_since_close = 0;
  brackets_.never_opened = 0;
  last_bracket_ = context_.now;
  event_packets_at_bracket_ = context_.status.event_packets;
  --brackets_.unclosed;
  ++brackets_.closed;
  ++context_.status.jobs;
}

Time JobWatch::deadline() const {
  if (selection_.changing()) return selection_.deadline();
  return silent_since_ == never ? never : context_.overdue(silent_since_);
}

void JobWatch::expire() {
  // A program need not run jobs. It is at fault only if its own timeline shows that it did.
  const std::uint64_t work = context_.status.event_packets - event_packets_at_echo_;
  if (selection_.changing()) {
    selection_.expire();
  } else if (work >= proof) {
    context_.findings.report(
        "capture.jobs-bracketed",
        fmt::format("no per-job capture came within {} of the echo, while {} timeline packets reported work",
                    context_.waited(silent_since_), work));
    context_.status.broken = true;
  }
  silent_since_ = never;
}

}  // namespace pipespec::rules
