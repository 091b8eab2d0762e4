// One connection: hands each packet of either side to the watch that it concerns.
#pragma once

#include "rules/checker.h"
#include "rules/framing_watch.h"
#include "rules/handshake_watch.h"
#include "rules/job_watch.h"
#include "rules/periodic_watch.h"
#include "rules/timeline_watch.h"

namespace pipespec::rules {

class ConnectionWatch {
 public:
  ConnectionWatch(const Context& context, const Checker::PacketListener& listener)
      : context_(context), listener_(listener) {}
  ConnectionWatch(const ConnectionWatch&) = delete;
  ConnectionWatch& operator=(const ConnectionWatch&) = delete;

  void on(const conversation::Event& event);
  // The next connection has begun.
  void make_way(Time now);
  const Status& status() const { return context_.status; }
  const wire::Framer& framer() const { return framing_.framer(); }
  Time deadline() const;
  Time settled_time(Time time) const;

 private:
  void excuse(Excuses::Cause cause, Time start, Time over);
  void review_excuses();
  void count_towards_flood();
  void on_deed(const conversation::Event& event);
  void on_client_bytes(Bytes bytes);
  void on_client_packet(const wire::Frame& frame);
  void on_capture(const wire::Frame& frame, wire::CaptureKind kind, bool judged);
  void on_host_bytes(Bytes bytes);
  void on_command(const wire::Frame& frame);
  // As gatord does: the captures are then held to the selection itself.
  bool ignores_echoes() const { return context_.findings.waives("selection.periodic-echoed"); }
  void on_client_hang_up();
  Time answer_deadline() const;
  void expire();
  void finish();

  Context context_;
  const Checker::PacketListener& listener_;
  FramingWatch framing_{context_};
  HandshakeWatch handshake_{context_};
  PeriodicWatch periodic_{context_};
  JobWatch jobs_{context_};
  TimelineWatch timeline_{context_};
  std::optional<wire::Framer> commands_;
  std::vector<wire::PacketType> listed_;  // the types that have been found in the version table
  std::uint64_t hurried_commands_ = 0;    // sent since the client last had the time to catch up
  Trend capture_delays_{least_drift.count()};
  Time last_command_{};
  Time last_host_write_{};
  Time previous_event_{};
  std::optional<Time> first_selection_;
  bool finished_ = false;
  // Neither is nonsense, but a client may hang up on them.
  bool commands_before_ack_ = false;
  bool past_max_length_ = false;

  // A dying program's connection closes first, so a hang-up is judged once the program has had time to end.
  Time hung_up_at_ = never;
  std::optional<Finding> hang_up_fault_;
};

}  // namespace pipespec::rules
