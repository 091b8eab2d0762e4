// Periodic captures: that each echoed uid keeps coming, in order, at about the echoed period.
#pragma once

#include "rules/selection_watch.h"
#include "rules/value_watch.h"
#include "wire/capture.h"

namespace pipespec::rules {

class PeriodicWatch {
 public:
  explicit PeriodicWatch(Context& context)
      : context_(context), selection_(context, wire::PacketType::periodic_selection) {}

  SelectionWatch& selection() { return selection_; }
  ValueWatch& values() { return values_; }
  void on_echo(const Selection& echo);
  // For a host that does not wait for the echo.
  void take_as_echoed(const Selection& command);
  void on_capture(const wire::CaptureView& capture, Time stamp);

  Time deadline() const;
  void expire();
  void finish();

 private:
  // A median passes a bound when most intervals do, so counts serve and nothing grows with the stream.
  struct Intervals {
    std::optional<Time> first_stamp;
    Time last_stamp{};
    std::uint64_t count = 0, too_short = 0, prompt = 0, late = 0, very_late = 0;
  };
  // The same for the last few seconds, against the first few: a period that goes wrong late is lost in the median.
  struct Window {
    Duration length{};
    std::int64_t count = 0, slower = 0;
    Duration slow = Duration::max();  // an interval that is longer than this is slower
    int bad_running = 0;
  };
  struct Track {
    std::optional<std::uint64_t> last_timestamp;
    std::uint64_t samples = 0;  // under the running selection
    std::uint64_t last_round = 0;
    Intervals intervals;
    Window window;
    ValueRun values;
  };

  // What an interval is held to under the running selection.
  struct Bounds {
    Duration too_short, prompt, late, very_late;
  };

  void start(const Selection& echo);
  Bounds bounds() const;
  void measure(std::uint16_t uid, Track& track, Time stamp, const Bounds& bounds);
  void end_window(std::uint16_t uid, Window& window);
  void judge_period(std::uint16_t uid, const Intervals& intervals);
  void report_missing(const std::string& how);

  Context& context_;
  SelectionWatch selection_;
  ValueWatch values_{context_};
  ByUid<Track> tracks_;
  std::uint64_t round_ = 1;  // ends when every active uid has been captured in it
  std::size_t seen_in_round_ = 0;
  Time round_started_ = never;
  std::optional<Place> echo_place_;
};

}  // namespace pipespec::rules
