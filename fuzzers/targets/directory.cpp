// A counter directory round-trips, and a legal one means the same in every layout, those of 2019 included.
#include "generate/placement.h"
#include "oracles.h"
#include "subject/codec_properties.h"

namespace pipespec::fuzz {
namespace {

void check_directory(const subject::Input& packet, const wire::Packet* value) {
  if (value == nullptr || !subject::legal_value(subject::input_for(*value, packet.order))) return;
  const auto& directory = std::get<wire::Directory>(*value);
  for (const bool old_offsets : {false, true}) {
    for (const bool four_words : {false, true}) {
      // Four-word categories can be told from three-word ones only as Arm NN packed them.
      generate::Choices choices = four_words ? generate::Choices().unrecorded() : choices_beside(packet.body);
      const ByteVector moved = generate::place(directory, packet.order, {old_offsets, four_words}, choices);
      const auto view = wire::DirectoryView::open(Bytes(moved).subspan(wire::header_size), packet.order);
      require(view && to_model(*view) == directory, old_offsets || four_words ? "any-old-layout" : "any-placement");
    }
  }
}

const Registration directory_target({"directory",
                                     Format::packets,
                                     [](Bytes input) { check_codec(input, check_directory); },
                                     {wire::PacketType::directory}});

}  // namespace
}  // namespace pipespec::fuzz
