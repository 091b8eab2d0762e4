#include "packets.h"

#include "subject/codec_properties.h"

namespace pipespec::fuzz {

Stream split(Bytes input) {
  Stream stream{wire::detect_order(input).value_or(ByteOrder::little)};
  while (const auto header = wire::Reader(input, stream.order).record<wire::header_size>(0)) {
    input = input.subspan(wire::header_size);
    const Bytes body = input.first(std::min<std::size_t>(header->u32<4>(), input.size()));
    stream.packets.push_back({wire::PacketType{header->u32<0>()}, {body.begin(), body.end()}});
    input = input.subspan(body.size());
  }
  return stream;
}

ByteVector join(const Stream& stream) {
  ByteVector bytes;
  for (const wire::RawPacket& packet : stream.packets) append(bytes, wire::to_bytes(packet, stream.order));
  return bytes;
}

wire::Decoded<wire::Packet> decode(wire::PacketDecoder& decoder, const wire::RawPacket& packet, ByteOrder order) {
  // An allocation of its own, so that ASan sees a read past its end.
  const ByteVector bytes = wire::to_bytes(packet, order);
  return decoder.decode({{packet.type, static_cast<std::uint32_t>(packet.body.size())}, order, bytes});
}

// Only over a legal packet does decodes_like_ours() object to a decoder that claims success and delivers nothing.
bool is_legal(const subject::Input& input) {
  static constexpr pipespec_subject silent = [] {
    pipespec_subject table{.interface_version = PIPESPEC_INTERFACE_VERSION};
    for (pipespec_codec& codec : table.codecs)
      codec.decode = [](const pipespec_input*, pipespec_sink*) -> pipespec_status { return PIPESPEC_OK; };
    return table;
  }();
  return !subject::decodes_like_ours(subject::Subject(&silent), input).findings.empty();
}

}  // namespace pipespec::fuzz
