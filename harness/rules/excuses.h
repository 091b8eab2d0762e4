// The ledger of excuses for loss. A client may drop whole packets while its socket is full, so while an excuse is in
// force, whatever lost packets could explain is only a `should`.
#pragma once

#include <optional>

#include "base/bytes.h"

namespace pipespec::rules {

class Excuses {
 public:
  enum class Cause : std::uint8_t { stall, full_socket, flood, held_up };

  static std::string_view words_for(Cause cause);

  struct Excuse {
    Cause cause;
    Time start;
    Time end = never;
  };

  // The cause holds from `start` until `over`. Causes that overlap are one excuse, under the first of them.
  void open(Cause cause, Time start, Time over);
  // A cause that was opened with no end in sight is over.
  void lift(Time over) { over_ = over; }
  // An excuse outlasts its cause by the time that a client needs to empty its own queue, and until nothing that was
  // asked meanwhile is still owed: only then is it clear which answer belongs to which command.
  void review(Time now, Duration recovery, bool answers_owed);

  bool in_force() const { return last_ && last_->end == never; }
  Time last_end() const { return last_ ? last_->end : Time{}; }
  // The cause, in words, of an excuse that is in force or ended after `since`; empty if there is none.
  std::string_view cause_since(Time since) const;
  // The same for one that began by `time`.
  std::string_view cause_before(Time time) const;

 private:
  // All that is ever asked is whether any excuse began before a time, or ended after one.
  std::optional<Excuse> first_;
  std::optional<Excuse> last_;
  Time over_{};
};

}  // namespace pipespec::rules
