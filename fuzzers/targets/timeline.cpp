// Timeline directories and messages round-trip. Under any directory, messages mean the same in packets of their own.
#include "oracles.h"

namespace pipespec::fuzz {
namespace {

void check_messages_alone(Bytes body, ByteOrder order, const wire::TimelineSchema& schema) {
  const auto whole = wire::decode_timeline_messages(body, order, schema);
  if (!whole) return;
  std::vector<std::size_t> bounds;
  require(schema.visit(body, order, [&](const auto&, std::uint32_t at) { bounds.push_back(at); }).has_value() &&
              bounds.size() == whole->messages.size(),
          "view-and-model-agree");
  bounds.push_back(body.size());
  for (std::size_t index = 0; index + 1 < bounds.size(); ++index) {
    const Bytes one = body.first(bounds[index + 1]).subspan(bounds[index]);
    const auto alone = wire::decode_timeline_messages(one, order, schema);
    require(alone && alone->messages == std::vector{whole->messages[index]}, "messages-stand-alone");
  }
}

void fuzz_timeline(Bytes input) {
  check_codec(input, [](const subject::Input&, const wire::Packet*) {});
  const Stream stream = split(input);
  wire::PacketDecoder decoder;
  for (const wire::RawPacket& packet : stream.packets) {
    if (packet.type == wire::PacketType::timeline_directory) std::ignore = decode(decoder, packet, stream.order);
    if (packet.type == wire::PacketType::timeline_messages)
      check_messages_alone(packet.body, stream.order, decoder.schema());
  }
}

const Registration timeline_target({"timeline",
                                    Format::packets,
                                    fuzz_timeline,
                                    {wire::PacketType::timeline_directory, wire::PacketType::timeline_messages},
                                    true});

}  // namespace
}  // namespace pipespec::fuzz
