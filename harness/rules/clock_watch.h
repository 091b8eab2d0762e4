// Recognises which clock a client stamps with. A stamp cannot be later than its arrival, or earlier than what caused
// it, so each one rules out the clocks on which it would be.
#pragma once

#include "rules/findings.h"

namespace pipespec::rules {

// A timestamp as a time. Values past 2^62, which no real clock reaches, are cut so that sums cannot overflow.
constexpr Time time_of(std::uint64_t timestamp) { return Time(std::min(timestamp, std::uint64_t{1} << 62)); }

class ClockWatch {
 public:
  // Clocks closer than this cannot be told apart: a client may round its stamps, or wake a little early.
  static constexpr Duration resolution = std::chrono::milliseconds(2);

  static constexpr std::string_view slightly_off = "it is off by too little to do much harm";

  // The machine has a clock of this name, so far ahead of the protocol's.
  void on_clock(std::string_view name, Duration ahead);
  // A stamp that was taken between `earliest` and `now`, and stands in `field` of the current packet.
  void on_stamp(Time stamp, std::optional<Time> earliest, Time now, const Findings& findings, RuleId rule, Field field);

  // The stamp on the protocol's clock, going by what is known of the client's so far.
  Time corrected(std::uint64_t timestamp) const { return time_of(timestamp) - (own_ ? others_[*own_].ahead : Time{}); }

  // A stamp that is off by less than `tolerance` is a `should`, unless another clock explains it.
  void finish(Findings& findings, Duration tolerance) const;

 private:
  struct Clock {
    std::string name;
    Duration ahead{};
    bool ruled_out = false;
  };

  std::vector<Clock> others_;          // the likeliest first
  std::optional<std::size_t> own_;     // if the client's clock is one of them
  std::optional<Place> ruled_out_at_;  // the first stamp that cannot be from the protocol's clock
  RuleId rule_there_ = "capture.timestamps-on-clock";
  Duration greatest_lead_ = Duration::min();  // of a stamp over its arrival
  std::uint64_t stamps_ = 0;
};

}  // namespace pipespec::rules
