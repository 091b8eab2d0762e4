// One kind of selection, periodic or per-job: its echoes, and which uids may be captured under them.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>

#include "rules/by_uid.h"
#include "rules/context.h"

namespace pipespec::rules {

struct Selection {
  std::optional<std::uint64_t> key;  // the period in microseconds, or the object id
  std::vector<std::uint16_t> uids;   // sorted, with any repeats
};

class SelectionWatch {
 public:
  // What is known of a uid that is selected, or was.
  struct Counter {
    bool active = false;
    bool repeated = false;     // it has been selected twice, so one period may have several samples of it
    std::uint32_t copies = 1;  // how often it may stand in one capture
    // For one that an echo has replaced: how long old captures may go on, and until when. A recording has no clock,
    // so there the time starts with the first such capture.
    Duration grace{};
    std::optional<Time> stale_after;
    std::uint64_t last_packet = 0;
    std::uint32_t copies_seen = 0;
  };

  SelectionWatch(Context& context, wire::PacketType type) : context_(context), type_(type) {}

  void on_command(Selection command);
  void on_echo(const Selection& echo);
  // From an echo that is not judged: the client may sample more slowly than it was asked to.
  void learn_period(const Selection& echo) { key_ = active_.empty() ? 0 : std::max(key_, echo.key.value_or(0)); }

  // Checks that `uid` may stand in the current capture. Null unless it is active and its first copy there.
  const Counter* admit(std::uint16_t uid, Time stamp, Field field) {
    Counter* counter = counters_.find(uid);
    if (counter == nullptr || !counter->active || counter->last_packet == context_.status.packets) [[unlikely]] {
      admit_other(uid, counter, stamp, field);
      return nullptr;
    }
    if (counter->grace != Duration{} && !counter->stale_after) counter->stale_after = stamp + counter->grace;
    counter->last_packet = context_.status.packets;
    counter->copies_seen = 1;
    return counter;
  }

  // The same for a capture with no uid at all.
  void admit_empty(Time stamp);

  const std::vector<std::uint16_t>& active() const { return active_; }
  std::uint64_t key() const { return key_; }
  Duration period() const { return period_of(key_); }
  // When the running selection was sent, at the earliest.
  Time sent_at() const { return sent_at_; }
  bool changing() const { return !owed_.empty(); }

  Time deadline() const;
  void expire();
  void finish();

 private:
  struct Command : Selection {
    Time sent_at;
  };

  bool periodic() const { return type_ == wire::PacketType::periodic_selection; }
  Duration period_of(std::uint64_t key) const { return std::chrono::microseconds(periodic() ? key : 0); }
  bool stops(const Selection& selection) const;
  std::optional<Command> answered_command(const Selection& echo);
  std::optional<Finding> mismatch(const Selection& command, const Selection& echo) const;
  void report_unanswered(const std::string& how);
  void replace(const Selection& echo, const Selection* command);
  void admit_other(std::uint16_t uid, Counter* counter, Time stamp, Field field);
  void admit_inactive(std::uint16_t uid, Counter* counter, Time stamp, Field field);

  Context& context_;
  wire::PacketType type_;
  std::deque<Command> owed_;
  boost::unordered_flat_map<std::uint16_t, std::size_t> asked_for_;  // how many owed commands hold each uid
  std::vector<std::uint16_t> active_;
  std::uint64_t key_ = 0;
  Time sent_at_{};
  ByUid<Counter> counters_;
  bool unlisted_sent_ = false;
  bool echo_missed_ = false;
  std::size_t optional_echoes_ = 0;  // for selections that were unlisted, or came before the ack
  Time empty_stale_after_{};

  // In a recording, a capture may just be ahead of its echo.
  struct Early {
    Time stamp;
    Place place;
  };
  std::map<std::uint16_t, Early> early_;
};

}  // namespace pipespec::rules
