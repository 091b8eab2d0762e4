// Metadata round-trips, and means the same wherever its strings and its table lie.
#include "generate/placement.h"
#include "oracles.h"

namespace pipespec::fuzz {
namespace {

void check_metadata(const subject::Input& packet, const wire::Packet* value) {
  if (value == nullptr) return;
  generate::Choices choices = choices_beside(packet.body);
  const ByteVector moved = generate::place(std::get<wire::Metadata>(*value), packet.order, choices);
  const auto view = wire::decode_metadata(Bytes(moved).subspan(wire::header_size), packet.order);
  require(view && to_model(*view) == std::get<wire::Metadata>(*value), "any-placement");
}

const Registration metadata_target({"metadata",
                                    Format::packets,
                                    [](Bytes input) { check_codec(input, check_metadata); },
                                    {wire::PacketType::metadata}});

}  // namespace
}  // namespace pipespec::fuzz
