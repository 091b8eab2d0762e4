// Converts long lists between the wire's layout and memory's, many entries at a step.
#pragma once

#include "base/bytes.h"

namespace pipespec::wire {

struct Sample;

// Shorter lists are not worth the call.
inline constexpr std::size_t least_in_bulk = 16;

// Each converts the first entries of a list, and returns how many. The caller does the few that are left one by one:
// all of them, on a processor that cannot shuffle bytes. Both sides must have room for the same number of entries.
std::size_t read_in_bulk(Bytes from, ByteOrder order, std::span<std::uint16_t> to);
std::size_t read_in_bulk(Bytes from, ByteOrder order, std::span<Sample> to);
std::size_t write_in_bulk(std::span<const std::uint16_t> from, ByteOrder order, MutableBytes to);
std::size_t write_in_bulk(std::span<const Sample> from, ByteOrder order, MutableBytes to);

}  // namespace pipespec::wire
