// Memory between pages that cannot be touched, so that a stray access faults even in an uninstrumented subject.
#pragma once

#include <optional>

#include "base/bytes.h"

namespace pipespec::subject {

// Pages are coarse, so only one end of a window can touch them. `odd` touches neither, and starts at an odd address.
enum class Guard : std::uint8_t { after, before, odd };

// Each thread has one window, which is valid until its next call.
MutableBytes guarded_window(std::size_t size, Guard guard);

struct Stray {
  std::ptrdiff_t offset;  // from the start of the window
  std::size_t window_size;
};

// Where `address` is, if it lies in the guards of this thread's window. For a signal handler.
std::optional<Stray> find_stray(const void* address);

}  // namespace pipespec::subject
