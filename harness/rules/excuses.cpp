#include "rules/excuses.h"

#include <algorithm>
#include <utility>

namespace pipespec::rules {
std::string_view Excuses::words_for(Cause cause) {
  constexpr std::string_view words[] = {"packets may have been dropped while the host was not reading",
                                        "packets may have been dropped while the client's socket was full",
                                        "packets may have been dropped in a flood of commands",
                                        "packets may have been dropped while pipespec was held up"};
  return words[std::to_underlying(cause)];
}

void Excuses::open(Cause cause, Time start, Time over) {
  if (!in_force()) last_ = Excuse{cause, start};
  if (!first_) first_ = last_;
  over_ = std::max(over_, over);
}

void Excuses::review(Time now, Duration recovery, bool answers_owed) {
  if (in_force() && !answers_owed && now - recovery >= over_) last_->end = now;
}

std::string_view Excuses::cause_since(Time since) const {
  return last_ && last_->end > since ? words_for(last_->cause) : "";
}

std::string_view Excuses::cause_before(Time time) const {
  return first_ && first_->start <= time ? words_for(first_->cause) : "";
}

}  // namespace pipespec::rules
