// A selection decodes exactly if it is empty or a key with whole uids, and then has one encoding.
#include "oracles.h"

namespace pipespec::fuzz {
namespace {

void check_selection(const subject::Input& packet, const wire::Packet* value) {
  const std::size_t size = packet.body.size();
  const std::size_t key_size = packet.type == wire::PacketType::periodic_selection ? 4 : 8;
  require_canonical(packet, value, size == 0 || (size >= key_size && size % 2 == 0));
}

const Registration selection_target({"selection",
                                     Format::packets,
                                     [](Bytes input) { check_codec(input, check_selection); },
                                     {wire::PacketType::periodic_selection, wire::PacketType::job_selection},
                                     false,
                                     512});

}  // namespace
}  // namespace pipespec::fuzz
