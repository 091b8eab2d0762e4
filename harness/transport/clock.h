// The protocol's clock.
#pragma once

#include <ctime>

#include "wire/bytes.h"

namespace pipespec::transport {

inline Time now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

}  // namespace pipespec::transport
