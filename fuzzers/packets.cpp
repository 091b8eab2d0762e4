#include "packets.h"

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

ByteVector join(const Stream& stream, ByteVector storage) {
  ByteVector bytes = std::move(storage);
  bytes.clear();
  for (const wire::RawPacket& packet : stream.packets) {
    bytes.resize(bytes.size() + encoded_size(packet));
    std::ignore = encode(packet, stream.order, MutableBytes(bytes).last(encoded_size(packet)));
  }
  return bytes;
}

wire::Decoded<wire::Packet> decode(wire::PacketDecoder& decoder, const wire::RawPacket& packet, ByteOrder order) {
  // An allocation of its own, so that ASan sees a read past its end.
  ByteVector bytes(encoded_size(packet));
  std::ignore = encode(packet, order, bytes);
  return decoder.decode({{packet.type, static_cast<std::uint32_t>(packet.body.size())}, order, bytes});
}

}  // namespace pipespec::fuzz
