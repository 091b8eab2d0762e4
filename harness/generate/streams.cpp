#include "generate/streams.h"

#include "generate/packets.h"

namespace pipespec::generate {
namespace {

std::uint64_t harmful_word(Choices& choices, std::uint32_t old, std::size_t body_size) {
  switch (choices.up_to(5)) {
    case 0: return choices.number<std::uint32_t>();
    case 1: return old + choices.pick<std::uint32_t>({1, 4, 1 << 16});
    case 2: return old - choices.pick<std::uint32_t>({1, 4, 1 << 16});
    case 3: return body_size - choices.up_to(40);
    case 4: return std::rotl(old, 16);
    default: return 0 - choices.up_to(64);  // wraps when something is added to it
  }
}

void damage_once(Choices& choices, ByteVector& body, ByteOrder order) {
  const std::uint64_t how = choices.up_to(8);
  if (how == 0) {
    body.resize(choices.up_to(body.size()));
  } else if (how == 1) {
    body.resize(body.size() - choices.up_to(std::min<std::size_t>(body.size(), 8)));
  } else if (how == 2 || body.size() < 4) {
    const std::size_t size = body.size() + 1 + choices.up_to(7);
    body.resize(size, choices.number<std::uint8_t>());
  } else if (how == 3) {
    const std::size_t at = choices.up_to(body.size() - 1);
    body[at] = choices.number<std::uint8_t>();
  } else {
    // The offsets and counts that lead everywhere else are near the start. A timeline directory's words start at 3.
    const std::size_t reach = choices.one_in(2) ? body.size() : std::min<std::size_t>(body.size(), 64);
    std::size_t at = choices.up_to(reach - 4);
    if (!choices.one_in(4)) at &= ~std::size_t{3};
    const std::uint32_t old = wire::Reader(body, order).record<4>(at)->u32<0>();
    const std::uint64_t word = how == 4 ? body.size() : harmful_word(choices, old, body.size());
    if (how == 4) body.resize(body.size() + 1 + choices.up_to(7), 'x');  // an offset to text that never ends
    wire::Writer(MutableBytes(body).subspan(at), order).u32(word);
  }
}

}  // namespace

void damage(Choices& choices, ByteVector& body, ByteOrder order) {
  damage_once(choices, body, order);
  choices.repeat(1, 8, [&] { damage_once(choices, body, order); });
}

ByteVector stream(Choices& choices) {
  const ByteOrder order = byte_order(choices);
  ByteVector bytes;
  const auto add = [&](wire::PacketType type) {
    const ByteVector whole = wire::to_bytes(packet(choices, type), order);
    wire::RawPacket raw{type, {whole.begin() + wire::header_size, whole.end()}};
    if (choices.one_in(6)) damage(choices, raw.body, order);
    append(bytes, wire::to_bytes(raw, order));
  };
  add(wire::PacketType::metadata);
  choices.repeat(5, 64, [&] { add(choices.one_in(16) ? unknown_packet_type(choices) : packet_type(choices)); });
  if (choices.one_in(4)) bytes.resize(choices.up_to(bytes.size()));
  return bytes;
}

std::vector<Bytes> cut(Choices& choices, Bytes bytes) {
  std::vector<Bytes> pieces;
  const auto take = [&](std::size_t size) {
    pieces.push_back(bytes.first(std::min(size, bytes.size())));
    bytes = bytes.subspan(pieces.back().size());
  };
  choices.repeat(8, 256, [&] { take(choices.size(16, bytes.size())); });
  const std::size_t stride = choices.pick<std::size_t>({bytes.size(), 1, 3, 8, 13, 64});
  while (!bytes.empty()) take(pieces.size() < 2000 ? stride : bytes.size());
  return pieces;
}

}  // namespace pipespec::generate
