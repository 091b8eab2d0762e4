// A bounded queue of records for many writers and one reader. Nothing here locks or, after construction, allocates.
#pragma once

#include <semaphore.h>

#include <algorithm>
#include <atomic>
#include <expected>
#include <memory>
#include <utility>

#include "base/bytes.h"

namespace pipespec::buffer {

enum class Refusal : std::uint8_t {
  full,       // there is no room until the reader releases some
  too_large,  // there never will be
};

// A record costs one compare-and-swap, in reserve(); everything else is plain loads and stores. Records are read in
// the order of their reservations, so an open reservation holds back those after it.
class Ring {
 public:
  // Room for one record. Dropping it without a commit gives the room back unread.
  class Reservation {
   public:
    Reservation(Reservation&& other) noexcept
        : ring_(std::exchange(other.ring_, nullptr)), head_(other.head_), bytes_(other.bytes_) {}
    Reservation& operator=(Reservation&&) = delete;
    ~Reservation() { commit(0); }

    MutableBytes bytes() const { return bytes_; }

    // Hands the first `size` bytes to the reader. False, with nothing changed, if that is more than was reserved or if
    // this was committed before.
    bool commit(std::size_t size) {
      if (ring_ == nullptr || size > bytes_.size()) return false;
      std::exchange(ring_, nullptr)->publish(head_, footprint(bytes_.size()), size);
      return true;
    }

   private:
    friend Ring;
    Reservation(Ring& ring, std::uint64_t head, MutableBytes bytes) : ring_(&ring), head_(head), bytes_(bytes) {}

    Ring* ring_;
    std::uint64_t head_;  // as reserve() found it
    MutableBytes bytes_;
  };

  // A record takes a whole number of cells.
  static constexpr std::size_t cell_size = 32;
  static constexpr std::size_t max_capacity = std::size_t{1} << 30;

  // Rounds `capacity` up to a power of two. Throws std::length_error above max_capacity.
  explicit Ring(std::size_t capacity);
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring();

  // An empty ring has room for one record of this size.
  std::size_t capacity() const { return capacity_; }
  // How many reservations were refused.
  std::uint64_t refused() const { return refused_.load(std::memory_order_relaxed); }

  // For any thread. Writers of what matters less pass `keep_free`, and so are refused before the others.
  std::expected<Reservation, Refusal> reserve(std::size_t size, std::size_t keep_free = 0) {
    const std::size_t limit = capacity_ - std::min(keep_free, capacity_);
    if (size > limit || footprint(size) > limit) [[unlikely]]
      return refuse(Refusal::too_large);
    std::uint64_t head = head_.load(std::memory_order_relaxed);
    std::uint64_t end = 0;
    do {
      end = (head & ~reader_asleep) + footprint(size);
      if (end > tail_.load(std::memory_order_acquire) + limit) [[unlikely]]
        return refuse(Refusal::full);
    } while (!head_.compare_exchange_weak(head, end, std::memory_order_relaxed));
    return Reservation(*this, head, {&data_[offset_of(head)], size});
  }

  // For the reader: what is left of the oldest record, valid until it is released. Empty if that is not committed yet.
  Bytes read() {
    while (unread_.empty()) {
      const std::uint64_t tail = tail_.load(std::memory_order_relaxed);
      const std::uint64_t mark = mark_of(tail).load(std::memory_order_acquire);
      if (mark == 0) break;
      unread_ = {&data_[offset_of(tail)], static_cast<std::uint32_t>(mark)};
      record_end_ = tail + (mark >> 32);
      mark_of(tail).store(0, std::memory_order_relaxed);
      if (unread_.empty()) tail_.store(record_end_, std::memory_order_release);
    }
    return unread_;
  }

  // For the reader: is done with the first `size` bytes that read() gave, or all. The room is free once all are.
  void release(std::size_t size = max_capacity) {
    unread_ = unread_.subspan(std::min(size, unread_.size()));
    if (unread_.empty()) tail_.store(record_end_, std::memory_order_release);
  }

  // For the reader: sleeps until there is something to read (true), or until wake() or the timeout.
  bool wait(Duration timeout);
  // For any thread: ends the reader's current or next wait().
  void wake();

  // wait() in two parts, for a reader that must not read while it sleeps. The first is for the reader: if the ring is
  // empty (true), the next commit ends a sleep(). That also ends at wake(), at the timeout, or for no reason.
  bool request_signal();
  void sleep(Duration timeout);

  // For any thread. Once released() has reached what reserved() was, every record from before then has been read.
  std::uint64_t reserved() const { return head_.load(std::memory_order_relaxed) & ~reader_asleep; }
  std::uint64_t released() const { return tail_.load(std::memory_order_relaxed); }

 private:
  // The reader sets this bit of head_ in an empty ring. The writer whose swap clears it owes the signal, so a commit
  // needs no fence to learn whether the reader sleeps.
  static constexpr std::uint64_t reader_asleep = 1;
  static constexpr std::size_t cache_line = 64;

  static constexpr std::size_t footprint(std::size_t size) {
    return (std::max<std::size_t>(size, 1) + cell_size - 1) & ~(cell_size - 1);
  }
  std::size_t offset_of(std::uint64_t position) const { return position & (capacity_ - cell_size); }
  std::atomic<std::uint64_t>& mark_of(std::uint64_t position) { return marks_[offset_of(position) / cell_size]; }

  void publish(std::uint64_t head, std::uint64_t taken, std::uint64_t size) {
    mark_of(head).store((taken << 32) | size, std::memory_order_release);
    if ((head & reader_asleep) != 0) [[unlikely]]
      sem_post(&ready_);
  }

  void await_signal(Duration timeout);

  std::unexpected<Refusal> refuse(Refusal why) {
    refused_.fetch_add(1, std::memory_order_relaxed);
    return std::unexpected(why);
  }

  std::size_t capacity_;
  // Twice the capacity: a record that starts near the end runs on into the second half, and so is never split.
  std::unique_ptr<std::uint8_t[]> data_;
  // One for each cell: 0, or the footprint and size of the committed record that starts there. Kept apart from the
  // data so that old bytes never look like a mark, and the reader has nothing to wipe.
  std::unique_ptr<std::atomic<std::uint64_t>[]> marks_;

  alignas(cache_line) std::atomic<std::uint64_t> head_ = 0;  // bytes ever reserved
  alignas(cache_line) std::atomic<std::uint64_t> tail_ = 0;  // bytes ever released
  alignas(cache_line) Bytes unread_;
  std::uint64_t record_end_ = 0;
  alignas(cache_line) std::atomic<std::uint64_t> refused_ = 0;
  std::atomic<bool> woken_ = false;
  sem_t ready_{};  // not std::counting_semaphore, which can miss a release in GCC 12's library
};

}  // namespace pipespec::buffer
