// Follows one conversation, and notes what the program spent and when. It sends nothing: the script does.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "bench/cost_figure.h"
#include "bench/yardstick.h"
#include "live/attempt.h"
#include "process/sampler.h"
#include "wire/capture.h"
#include "wire/timeline_schema.h"

namespace pipespec::bench {

class CostMeter {
 public:
  // After a command and its answer, the time in which a client starts or stops a thread and empties its buffers.
  static constexpr Duration settling = std::chrono::milliseconds(100);

  // One selection of counters. Its captures are those from `first` up to `end`.
  struct Selection {
    Duration asked{};
    std::optional<Duration> echoed{};
    std::size_t first = 0;
    std::size_t end = 0;
  };
  struct Seen {
    std::vector<Spell> spells;
    std::vector<Stamped> captures;  // one for each period, however many packets that takes
    std::vector<Stamped> events;
    std::vector<Selection> selections;
    std::map<wire::PacketType, std::vector<Duration>> answers;  // by the type of the answer
    bool broke_off = false;                                     // the client hung up, or fell out of step
  };

  // There is a spell wherever the script sleeps for `settling` and then for `spell_length`.
  CostMeter(Duration spell_length, const Yardstick& yardstick) : spell_length_(spell_length), yardstick_(yardstick) {}

  // They refer to this meter.
  live::AttemptOptions attempt_options();
  const Seen& seen() const { return seen_; }

 private:
  struct Reading {
    Duration cpu;
    Time time;
    Yardstick::Reading yardstick;
    std::map<std::int64_t, Duration> queued{};  // by thread
  };

  void on_event(const conversation::Event& event);
  void on_turn(const host::Session& session);
  void on_command(const wire::Frame& frame);
  void on_client_packet(const wire::Frame& frame);
  void on_capture(const wire::CaptureView& capture);
  void note(std::vector<Stamped>& made, std::uint64_t timestamp) const;
  void start_settling();
  Reading read();

  Duration spell_length_;
  const Yardstick& yardstick_;
  const host::Session* session_ = nullptr;
  process::Family* family_ = nullptr;
  process::Sampler sampler_;
  Seen seen_;

  Time turn_{};
  Time arrival_{};
  Time calm_since_ = never;
  std::optional<Reading> opening_;
  std::optional<wire::PacketType> awaited_;
  Time asked_at_{};
  bool capturing_ = false;
  bool timeline_on_ = false;
  std::optional<std::uint16_t> leading_uid_;  // the first that was captured under this selection
  std::optional<wire::TimelineSchema> schema_;
};

}  // namespace pipespec::bench
