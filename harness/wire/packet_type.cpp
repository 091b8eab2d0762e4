#include "wire/packet_type.h"

#include <fmt/format.h>

namespace pipespec::wire {

std::string family_and_id(PacketType type) {
  const std::uint32_t family = word_of(type) >> 26;
  const std::uint32_t id = (word_of(type) >> 16) & 0x3ff;
  if (family == 1 || family == 3) return fmt::format("{}/{}/{}", family, id >> 3, id & 7);
  return fmt::format("{}/{}", family, id);
}

}  // namespace pipespec::wire
