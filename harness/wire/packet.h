// Any packet as one owning value: for tests, generators and tools. Hot paths use each kind's own view and encoder.
#pragma once

#include <variant>

#include "wire/capture.h"
#include "wire/directory.h"
#include "wire/framer.h"
#include "wire/metadata.h"
#include "wire/selection.h"
#include "wire/timeline_schema.h"

namespace pipespec::wire {

// The host's commands without a body (ack, directory request, activate, deactivate), and unknown packets.
struct RawPacket {
  PacketType type{};
  ByteVector body;
  bool operator==(const RawPacket&) const = default;
};

inline std::size_t encoded_size(const RawPacket& packet) { return header_size + packet.body.size(); }
inline Encoded encode(const RawPacket& packet, ByteOrder order, MutableBytes out) {
  return encode_raw(packet.type, packet.body, order, out);
}

using Packet = std::variant<RawPacket, Metadata, Directory, PeriodicSelection, JobSelection, Capture, TimelineDirectory,
                            TimelineMessages>;

std::size_t encoded_size(const Packet& packet);
Encoded encode(const Packet& packet, ByteOrder order, MutableBytes out);

// The packet's bytes, header included. Throws std::length_error if a count does not fit its field.
ByteVector to_bytes(const Packet& packet, ByteOrder order);

// Decodes the packets of one stream in turn, keeping the timeline directory that its messages follow.
class PacketDecoder {
 public:
  Decoded<Packet> decode(const Frame& frame);
  const TimelineSchema& schema() const { return schema_ ? *schema_ : TimelineSchema::standard(ThreadIdSize::eight); }

 private:
  std::optional<TimelineSchema> schema_;
};

}  // namespace pipespec::wire
