// Legal packets that are not left to chance: each count, length and number in turn, swept across its edges.
#pragma once

#include <functional>

#include "generate/packets.h"

namespace pipespec::generate {

// No devices, sets or oddities: what every parser of directories gets right first.
inline constexpr Features plain_features{
    .devices = false, .counter_sets = false, .per_core = false, .odd_strings = false, .last_uid = false};

// What a specimen is made of.
struct Filling {
  std::uint64_t number = 0x0807060504030201;  // for each number, cut to its field and kept legal
  std::string text = "abcde";                 // an identifier, for each string; names that must differ get a suffix
  std::size_t count = 2;                      // for each list
};

// A legal packet that has every part that its kind can have.
wire::Packet specimen(wire::PacketType type, const Filling& filling = {}, Features features = {});

// One quantity of a kind of packet, with all else kept small.
struct Dimension {
  enum class Kind : std::uint8_t { count, length, number };

  std::string_view name;  // such as "counter count"
  Kind kind;
  std::uint64_t least, most;
  std::function<wire::Packet(std::uint64_t)> make;
  bool Features::* feature = nullptr;  // that it adds to a plain directory
};

std::vector<Dimension> dimensions_of(wire::PacketType type);

// In rising order: the small numbers, each power of two or ten with its neighbours, and the last two.
std::vector<std::uint64_t> edges(std::uint64_t least, std::uint64_t most);
// Those, and the values that take the packet's size across a power of two. Long lists get fewer, since they are dear.
std::vector<std::uint64_t> edges(const Dimension& dimension);

}  // namespace pipespec::generate
