// The inputs that are packets. They have a recording's format, so `pipespec dump` prints them.
#pragma once

#include "subject/subject.h"

namespace pipespec::fuzz {

struct Stream {
  ByteOrder order = ByteOrder::little;
  std::vector<wire::RawPacket> packets;
};

// Takes any bytes: a last packet that is cut short has the body that is there.
Stream split(Bytes input);
// `storage` is only used for its memory.
ByteVector join(const Stream& stream, ByteVector storage = {});

// Decodes a packet that was split off.
wire::Decoded<wire::Packet> decode(wire::PacketDecoder& decoder, const wire::RawPacket& packet, ByteOrder order);

// Shared strings let a small directory stand for a huge one. Working on that would only slow a fuzzer down.
inline bool is_modest(const wire::Packet& value) { return wire::encoded_size(value) <= 64 << 10; }

}  // namespace pipespec::fuzz
