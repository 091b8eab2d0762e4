// The protocol's clock.
#pragma once

#include <ctime>

#include "base/bytes.h"

namespace pipespec::base {

inline Time now(clockid_t clock = CLOCK_MONOTONIC_RAW) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

}  // namespace pipespec::base
