#include "bench/yardstick.h"

#include <cstddef>
#include <vector>

#include "base/clock.h"

namespace pipespec::bench {

Yardstick::Yardstick(Duration period)
    : thread_([this, period](const std::stop_token& stop) {
        // Each read is on another page and in another set of the cache, and has to wait for the one before.
        constexpr std::size_t reads = 24;
        constexpr std::size_t stride = (9 * 4096) + 64;
        const std::vector<std::uint8_t> memory(reads * stride, 1);
        const volatile std::uint8_t* const bytes = memory.data();
        while (!stop.stop_requested()) {
          std::this_thread::sleep_for(period);
          for (std::size_t at = 0; at < memory.size();) at += bytes[at] * stride;
          const std::scoped_lock lock(mutex_);
          reading_ = {base::now(CLOCK_THREAD_CPUTIME_ID), reading_.wake_ups + 1};
        }
      }) {}

Yardstick::Reading Yardstick::read() const {
  const std::scoped_lock lock(mutex_);
  return reading_;
}

}  // namespace pipespec::bench
