// A second design of buffer, to plant defects in: a ring of bytes, whose one grant at a time stops at its end.
#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include "subject/pipespec_subject.h"

namespace pipespec::planted {

// It is sound with positions of 64 bits, and if a writer claims the grant in one step.
template <class Position = std::uint64_t, bool ClaimsInOneStep = true>
class ByteRing {
 public:
  static void plant(pipespec_subject& subject) {
    subject = {.interface_version = subject.interface_version, .name = subject.name};
    subject.buffer = {
        .create = [](std::size_t packet_size) -> void* { return new ByteRing(packet_size); },
        .destroy = [](void* ring) { delete &of(ring); },
        .reserve = [](void* ring, std::size_t wanted,
                      pipespec_span* grant) { return of(ring).reserve(wanted, *grant); },
        .commit =
            [](void* ring, pipespec_span*, std::size_t used) {
              of(ring).head_ += static_cast<Position>(used);
              of(ring).claimed_ = false;
            },
        .read = [](void* ring, pipespec_span* span) { return of(ring).window(of(ring).tail_, of(ring).held(), *span); },
        .release = [](void* ring, pipespec_span*, std::size_t used) { of(ring).tail_ += static_cast<Position>(used); },
        .partial_release = true,
        .thread_safe = true,
    };
  }

 private:
  explicit ByteRing(std::size_t packet_size) : bytes_(3 * packet_size) {}
  static ByteRing& of(void* ring) { return *static_cast<ByteRing*>(ring); }

  std::size_t held() const { return static_cast<Position>(head_ - tail_); }

  bool window(Position at, std::size_t most, pipespec_span& span) {
    const std::size_t start = at % bytes_.size();
    span.data = &bytes_[start];
    span.size = std::min(most, bytes_.size() - start);
    return span.size != 0;
  }

  bool reserve(std::size_t wanted, pipespec_span& grant) {
    if (ClaimsInOneStep ? claimed_.exchange(true) : claimed_.load()) return false;
    claimed_ = true;
    if (window(head_, std::min(wanted, bytes_.size() - held()), grant)) return true;
    claimed_ = false;
    return false;
  }

  std::vector<std::uint8_t> bytes_;
  std::atomic<Position> head_ = 0, tail_ = 0;
  std::atomic<bool> claimed_ = false;
};

}  // namespace pipespec::planted
