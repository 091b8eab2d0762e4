#include "subject/dirty_memory.h"

#include <malloc.h>

#include <cstdlib>
#include <cstring>

namespace pipespec::subject {
namespace {

void fill_unread(void* memory, std::uint8_t byte, std::size_t size) {
  std::memset(memory, byte, size);
  asm volatile("" : : "r"(memory) : "memory");
}

template <std::size_t Size>
[[gnu::noinline]] void fill_stack(std::uint8_t byte) {
  std::uint8_t frames[Size];
  fill_unread(frames, byte, Size);
}

// glibc fills each new block with the complement of this number. 0 stops it.
void perturb_heap([[maybe_unused]] int number) {
#ifdef M_PERTURB
  mallopt(M_PERTURB, number);
#endif
}

// Except for these: it keeps the last seven freed blocks of each small size, and hands them out as they are.
void fill_cached_blocks(std::uint8_t byte) {
  for (std::size_t size = 24; size <= 1032; size += 16) {
    void* blocks[7];
    for (void*& block : blocks) {
      block = std::malloc(size);
      if (block != nullptr) fill_unread(block, byte, size);
    }
    for (void* block : blocks) std::free(block);
  }
}

}  // namespace

DirtyMemory::DirtyMemory(Dirt dirt) : in_heap_(dirt.everywhere) {
  if (!in_heap_) {
    fill_stack<4 << 10>(dirt.byte);
    return;
  }
  fill_cached_blocks(dirt.byte);
  perturb_heap(dirt.byte ^ 0xff);
  fill_stack<96 << 10>(dirt.byte);
}

DirtyMemory::~DirtyMemory() {
  if (in_heap_) perturb_heap(0);
}

}  // namespace pipespec::subject
