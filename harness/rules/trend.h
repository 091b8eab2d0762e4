// Whether the floor of a noisy measure keeps moving one way. Delays and overlaps only ever add to such a measure, so
// its least value in a few seconds is what it really is.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "base/bytes.h"

namespace pipespec::rules {

// Long enough to outlast a busy moment of the machine, and short enough that a default soak has several.
inline constexpr Duration trend_window = std::chrono::seconds(2);

class Trend {
 public:
  struct Movement {
    std::int64_t change = 0;
    Duration time{};
  };

  // A move of less than `least_step` from one window to the next is no move.
  explicit Trend(std::int64_t least_step) : least_step_(least_step) {}

  // At the end of a window, says how far the floor has moved if it has done so in several windows running.
  std::optional<Movement> add(Time now, std::int64_t value) {
    if (moments_ == 0) window_start_ = now;
    floor_ = moments_ == 0 ? value : std::min(floor_, value);
    if (std::exchange(last_, now) != now || moments_ == 0) ++moments_;
    if (now - window_start_ < trend_window || moments_ < least_moments) return std::nullopt;
    moments_ = 0;
    const std::int64_t step = floor_ - std::exchange(last_floor_, floor_).value_or(floor_);
    if (std::abs(step) < least_step_ || (step < 0) != (movement_.change < 0))
      std::tie(movement_, steps_) = std::pair(Movement{}, 0);
    if (std::abs(step) < least_step_) return std::nullopt;
    movement_ = {movement_.change + step, movement_.time + (now - window_start_)};
    return ++steps_ >= least_steps ? std::optional(movement_) : std::nullopt;
  }

  void restart() { *this = Trend(least_step_); }

 private:
  static constexpr int least_moments = 10;  // with fewer, the floor depends on when a batch happened to be sent
  static constexpr int least_steps = 3;

  std::int64_t least_step_;
  Time window_start_{}, last_{};
  int moments_ = 0;
  std::int64_t floor_ = 0;
  std::optional<std::int64_t> last_floor_;
  Movement movement_;
  int steps_ = 0;
};

}  // namespace pipespec::rules
