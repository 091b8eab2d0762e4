// The machine's timeline: what it sends, holds or drops, and how the host hears of drops.
#pragma once

#include "client/declarations.h"
#include "client/settings.h"

namespace pipespec::client {

// The name of the class of the event that tells a host of drops.
inline constexpr std::string_view drop_event_name = "pipespec: data dropped";

// No record goes out before every declaration that was made ahead of it, so whatever is dropped, no GUID is undeclared.
class Timeline {
 public:
  // Both must outlive it.
  Timeline(const Settings& settings, ByteVector& output);

  bool on() const { return mode_ == Mode::on; }
  bool takes_records() const { return mode_ != Mode::off; }
  bool has_room() const;
  bool holds_records() const { return holds_records_; }
  std::uint64_t dropped() const { return dropped_; }

  // Works as if it were on, but keeps its packets for an activation to send.
  void hold();
  void activate();
  void turn_off();
  // While this is set it drops nothing, and the caller must watch has_room().
  void set_lossless(bool lossless) { lossless_ = lossless; }

  void declare(Bytes packet);
  void end(wire::Guid guid) { drop_records(declarations_.end(guid)); }
  // Whole packets, which are taken or dropped together.
  bool record(Bytes packets);
  void drop_records(std::uint64_t count);
  void drop_capture() { untold_captures_ += on() ? 1 : 0; }

  // If it is on: sends the declarations that had found no room, and an event for the drops since the last call.
  void catch_up(Time now);

 private:
  enum class Mode : std::uint8_t { off, holding, on };

  ByteVector& sink() { return on() ? output_ : held_; }

  const Settings& settings_;
  ByteVector& output_;
  const ByteVector directory_;
  Declarations declarations_;
  Mode mode_ = Mode::off;
  bool lossless_ = false;
  ByteVector held_;
  bool holds_records_ = false;
  std::uint64_t untold_records_ = 0;
  std::uint64_t untold_captures_ = 0;
  std::uint64_t dropped_ = 0;
  wire::Guid own_guid_ = wire::Guid{1} << 63;  // far above any that a Profiler gives out
};

}  // namespace pipespec::client
