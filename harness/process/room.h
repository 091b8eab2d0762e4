// How many copies of a program this machine has room for.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/bytes.h"
#include "process/family.h"

namespace pipespec::process {

// What one copy takes from the others.
struct Footprint {
  std::uint64_t memory = 0;  // resident, less the pages of files, which copies share
  Duration cpu{};            // used so far
};

Footprint footprint_of(Family& family);

// By memory, the container's limit included, and by our own limit on descriptors.
std::size_t room_for_copies(std::uint64_t memory_of_each);

// How many cores we may run on.
std::size_t usable_cores();

}  // namespace pipespec::process
