// The protocol's clock.
#pragma once

#include <ctime>

#include "base/bytes.h"

namespace pipespec::base {

inline Time now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

}  // namespace pipespec::base
