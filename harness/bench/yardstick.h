// A thread that does the least that a capture takes: it wakes once a period and reads from a few pages.
// Most of that cost is cold caches, so it moves with the machine's other work, and a client's cost moves with it.
#pragma once

#include <cstdint>
#include <mutex>
#include <thread>

#include "base/bytes.h"

namespace pipespec::bench {

class Yardstick {
 public:
  struct Reading {
    Duration cpu{};
    std::uint64_t wake_ups = 0;
  };

  explicit Yardstick(Duration period);

  // Totals since it started.
  Reading read() const;

 private:
  mutable std::mutex mutex_;
  Reading reading_;
  std::jthread thread_;
};

}  // namespace pipespec::bench
