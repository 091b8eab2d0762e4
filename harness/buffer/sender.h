// Encodes packets straight into a ring, one record each.
#pragma once

#include "buffer/ring.h"
#include "wire/timeline_message.h"

namespace pipespec::buffer {

// The packet is in the ring whole, or not at all. One that the format cannot hold is too_large.
using Sent = std::expected<void, Refusal>;

// Any number of threads may share one.
class Sender {
 public:
  // `keep_free` is as in Ring::reserve().
  explicit Sender(Ring& ring, ByteOrder order = native_order, std::size_t keep_free = 0)
      : ring_(&ring), order_(order), keep_free_(keep_free) {}

  // Takes whatever wire::encode() does: metadata, a directory, a selection, a capture or a timeline packet.
  template <class Packet>
  Sent send(const Packet& packet) const {
    return send_with(encoded_size(packet), [&](MutableBytes room) { return encode(packet, order_, room); });
  }

  // One timeline packet of the messages that `add(wire::TimelineWriter&)` adds, in at most `body_size` bytes.
  // `add` returns false if one did not fit.
  template <std::predicate<wire::TimelineWriter&> Add>
  Sent send_timeline(std::size_t body_size, wire::ThreadIdSize thread_id_size, Add add) const {
    return send_with(wire::header_size + body_size, [&](MutableBytes room) {
      wire::TimelineWriter writer(room, order_, thread_id_size);
      return add(writer) ? writer.finish() : std::unexpected(wire::EncodeError::no_room);
    });
  }

 private:
  template <class Encode>
  Sent send_with(std::size_t size, Encode encode_into) const {
    auto reservation = ring_->reserve(size, keep_free_);
    if (!reservation) return std::unexpected(reservation.error());
    const wire::Encoded written = encode_into(reservation->bytes());
    if (!written) return std::unexpected(Refusal::too_large);
    reservation->commit(*written);
    return {};
  }

  Ring* ring_;
  ByteOrder order_;
  std::size_t keep_free_;
};

}  // namespace pipespec::buffer
