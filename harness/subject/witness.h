// What this thread is doing with a subject, for another process to read when it hangs or dies.
#pragma once

#include <atomic>
#include <cstdint>

namespace pipespec::subject {

struct Witness {
  // Goes up as the subject is entered and left, so it is odd while the subject runs.
  std::atomic<std::uint64_t> pulse = 0;
  const char* field = nullptr;  // the member of a delivered value that we are copying; a literal
};

// Point it at shared memory in a child.
inline thread_local Witness* witness = nullptr;

// For as long as it lives, the subject runs. Within that, another one stands for a call back to us.
class Crossing {
 public:
  Crossing() { beat(1); }
  Crossing(const Crossing&) = delete;
  Crossing& operator=(const Crossing&) = delete;
  ~Crossing() { beat(1); }

  // Between the calls of a long run, which is one crossing: none of them has hung.
  static void progress() { beat(2); }

 private:
  static void beat(unsigned by) {
    if (witness != nullptr)
      witness->pulse.store(witness->pulse.load(std::memory_order_relaxed) + by, std::memory_order_relaxed);
  }
};

}  // namespace pipespec::subject
