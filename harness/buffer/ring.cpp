#include "buffer/ring.h"

#include <ctime>
#include <stdexcept>

namespace pipespec::buffer {
namespace {

using namespace std::chrono_literals;

std::size_t usable_capacity(std::size_t wanted) {
  if (wanted > Ring::max_capacity) throw std::length_error("a ring holds at most 1 GiB");
  return std::bit_ceil(std::max(wanted, Ring::cell_size));
}

Duration monotonic_time() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

}  // namespace

Ring::Ring(std::size_t capacity)
    : capacity_(usable_capacity(capacity)),
      data_(std::make_unique_for_overwrite<std::uint8_t[]>(2 * capacity_)),
      marks_(std::make_unique<std::atomic<std::uint64_t>[]>(capacity_ / cell_size)) {
  std::fill_n(data_.get(), capacity_, 0);  // so that no writer pays for a page, and memory does not creep up
  sem_init(&ready_, 0, 0);
}

Ring::~Ring() { sem_destroy(&ready_); }

bool Ring::wait(Duration timeout) {
  const Duration start = monotonic_time();
  for (Duration nap = 20us; read().empty(); nap = std::min<Duration>(2 * nap, 2ms)) {
    const Duration now = monotonic_time();
    if (woken_.exchange(false) || now - start >= timeout) return false;

    // A writer that reserved before the bit was set will not signal. It is about to commit, so look again soon.
    await_signal(std::min<Duration>(timeout - (now - start), request_signal() ? timeout : nap));
  }
  return true;
}

[[gnu::hot]] bool Ring::request_signal() {
  std::uint64_t head = tail_.load(std::memory_order_relaxed);
  const std::uint64_t asleep = head | reader_asleep;
  return head_.compare_exchange_strong(head, asleep, std::memory_order_relaxed) || head == asleep;
}

[[gnu::hot]] void Ring::sleep(Duration timeout) {
  await_signal(timeout);
  woken_ = false;
}

[[gnu::hot]] void Ring::await_signal(Duration timeout) {
  const Duration until = monotonic_time() + std::clamp<Duration>(timeout, 0s, 1h);
  const timespec deadline{static_cast<time_t>(until / 1s), static_cast<long>((until % 1s).count())};
  sem_clockwait(&ready_, CLOCK_MONOTONIC, &deadline);
}

void Ring::wake() {
  if (!woken_.exchange(true)) sem_post(&ready_);
}

}  // namespace pipespec::buffer
