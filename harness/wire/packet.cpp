#include "wire/packet.h"

#include <stdexcept>

#include "wire/directory_view.h"

namespace pipespec::wire {
namespace {

template <class Value>
Decoded<Packet> as_packet(Decoded<Value> decoded) {
  if (!decoded) return std::unexpected(decoded.error());
  return Packet(std::move(*decoded));
}

template <class View>
Decoded<Packet> copy_of(const Decoded<View>& view) {
  if (!view) return std::unexpected(view.error());
  return Packet(to_model(*view));
}

}  // namespace

std::size_t encoded_size(const Packet& packet) {
  return std::visit([](const auto& kind) { return encoded_size(kind); }, packet);
}

Encoded encode(const Packet& packet, ByteOrder order, MutableBytes out) {
  return std::visit([&](const auto& kind) { return encode(kind, order, out); }, packet);
}

ByteVector to_bytes(const Packet& packet, ByteOrder order) {
  ByteVector bytes(encoded_size(packet));
  if (!encode(packet, order, bytes)) throw std::length_error("a count in the packet does not fit its field");
  return bytes;
}

Decoded<Packet> PacketDecoder::decode(const Frame& frame) {
  const Bytes body = frame.body();
  if (const auto kind = capture_kind(frame.header.type, body.size()))
    return copy_of(decode_capture(*kind, body, frame.order));
  switch (frame.header.type) {
    case PacketType::metadata: return copy_of(decode_metadata(body, frame.order));
    case PacketType::periodic_selection: return copy_of(decode_periodic_selection(body, frame.order));
    case PacketType::job_selection: return copy_of(decode_job_selection(body, frame.order));
    case PacketType::timeline_messages: return as_packet(decode_timeline_messages(body, frame.order, schema()));
    case PacketType::directory: {
      const auto view = DirectoryView::open(body, frame.order);
      if (!view) return std::unexpected(view.error());
      return as_packet(to_model(*view));
    }
    case PacketType::timeline_directory: {
      auto packet = copy_of(TimelineDirectoryView::open(body, frame.order));
      if (packet) schema_.emplace(std::get<TimelineDirectory>(*packet));
      return packet;
    }
    default: return RawPacket{frame.header.type, {body.begin(), body.end()}};
  }
}

}  // namespace pipespec::wire
