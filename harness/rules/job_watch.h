// Per-job captures: that a pre-job and a post-job capture of the echoed uids bracket each job.
#pragma once

#include "rules/selection_watch.h"
#include "wire/capture.h"

namespace pipespec::rules {

class JobWatch {
 public:
  explicit JobWatch(Context& context) : context_(context), selection_(context, wire::PacketType::job_selection) {}

  SelectionWatch& selection() { return selection_; }
  void on_echo(const Selection& echo);
  void on_capture(const wire::CaptureView& capture, Time stamp);

  void on_timeline_packet();

  Time deadline() const;
  void expire();

 private:
  // Jobs overlap, and some are under way when a selection starts, so only a run of this many faults proves anything.
  static constexpr std::uint64_t proof = 12;
  static constexpr std::size_t most_open_objects = 0x10000;  // keeps a broken stream from taking our memory

  struct Brackets {
    boost::unordered_flat_map<std::uint64_t, std::uint64_t> open;  // pre-job captures by object id
    std::uint64_t opened_since_close = 0;
    Time first_opened{};
    std::uint64_t never_opened = 0;  // in a row
    // Since the selection began. Overlapping jobs move these too, but not ever further.
    std::int64_t closed = 0, unclosed = 0, unopened = 0;
    Trend unclosed_trend{1}, unopened_trend{1};
    boost::unordered_flat_map<std::uint16_t, std::uint64_t> samples[2];  // before and after a job
  };

  void follow_trends();
  void open(const wire::CaptureView& capture);
  void close(const wire::CaptureView& capture);

  Context& context_;
  SelectionWatch selection_;
  Brackets brackets_;
  Time last_bracket_{};
  Time silent_since_ = never;
  std::uint64_t event_packets_at_echo_ = 0;
  std::uint64_t event_packets_at_bracket_ = 0;
};

}  // namespace pipespec::rules
