// GUIDs in no order. With millions of them, each new one misses the processor's cache. So this is a table of our own,
// which unlike Boost's can start fetching a whole packet's slots before the first is needed.
#pragma once

#include <sys/mman.h>

#include <memory>

#include "wire/timeline_message.h"

namespace pipespec::rules {

class ScatteredGuids {
 public:
  using Fingerprint = std::uint32_t;  // 0: not declared

  std::size_t size() const { return size_; }
  Fingerprint find(wire::Guid guid) const { return slots_[slot_for(guid)].fingerprint; }

  // Keeps, and returns, the fingerprint that is there already.
  Fingerprint add(wire::Guid guid, Fingerprint fingerprint) {
    Slot& slot = slots_[slot_for(guid)];
    if (slot.fingerprint != 0) return slot.fingerprint;
    slot = {guid, fingerprint};
    if (4 * ++size_ > 3 * slots_.size()) grow();
    return 0;
  }

  [[gnu::always_inline]] void prefetch(wire::Guid guid) const {
    __builtin_prefetch(&slots_[home_of(guid)]);
    __builtin_prefetch(&slots_[(home_of(guid) + 5) & (slots_.size() - 1)]);  // a search may reach the next line
    asm volatile("");  // or GCC drops the call of a function that does nothing else
  }

 private:
  struct [[gnu::packed]] Slot {
    wire::Guid guid;
    Fingerprint fingerprint;
  };

  // The hash's top bits, so that growing reads and writes both tables from front to back.
  std::size_t home_of(wire::Guid guid) const {
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
    const std::uint64_t mixed = guid * odd;
    return static_cast<std::size_t>(((mixed ^ (mixed >> 32)) * odd) >> shift_);
  }

  std::size_t slot_for(wire::Guid guid) const {
    std::size_t index = home_of(guid);
    while (slots_[index].fingerprint != 0 && slots_[index].guid != guid) index = (index + 1) & (slots_.size() - 1);
    return index;
  }

  // In huge pages where the kernel has them: with small ones, faults and page walks take most of the time.
  static std::vector<Slot> empty_slots(std::size_t count) {
    constexpr std::size_t huge_page = 2 << 20;
    std::vector<Slot> slots;
    slots.reserve(count);
    void* start = slots.data();
    std::size_t size = count * sizeof(Slot);
    if (std::align(huge_page, huge_page, start, size) != nullptr)
      madvise(start, size - (size % huge_page), MADV_HUGEPAGE);
    slots.resize(count);
    return slots;
  }

  [[gnu::noinline]] void grow() {
    --shift_;
    for (const Slot& slot : std::exchange(slots_, empty_slots(2 * slots_.size()))) {
      if (slot.fingerprint != 0) slots_[slot_for(slot.guid)] = slot;
    }
  }

  int shift_ = 64 - 8;
  std::vector<Slot> slots_ = std::vector<Slot>(std::size_t{1} << (64 - shift_));
  std::size_t size_ = 0;
};

}  // namespace pipespec::rules
