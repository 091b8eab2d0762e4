// Fills the memory that a subject is about to use, so that what it forgets to write shows, and shows every time.
#pragma once

#include <cstdint>

namespace pipespec::subject {

struct Dirt {
  std::uint8_t byte = 0xa5;
  bool everywhere = false;  // not only at the top of the stack, but deep in it and in the heap; this is slow
};

// The stack is filled at once, and the heap for as long as this lives.
class DirtyMemory {
 public:
  explicit DirtyMemory(Dirt dirt);
  DirtyMemory(const DirtyMemory&) = delete;
  DirtyMemory& operator=(const DirtyMemory&) = delete;
  ~DirtyMemory();

 private:
  bool in_heap_;
};

}  // namespace pipespec::subject
