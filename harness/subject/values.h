// Packets between our model and the C interface's.
#pragma once

#include "subject/pipespec_subject.h"
#include "wire/packet.h"

namespace pipespec::subject {

constexpr pipespec_order to_c(ByteOrder order) {
  return order == ByteOrder::big ? PIPESPEC_BIG_ENDIAN : PIPESPEC_LITTLE_ENDIAN;
}
constexpr ByteOrder order_from_c(pipespec_order order) {
  return order == PIPESPEC_BIG_ENDIAN ? ByteOrder::big : ByteOrder::little;
}

wire::PacketType type_of(const wire::Packet& packet);

// Empty for the packets that have no body.
constexpr std::optional<pipespec_kind> kind_of(wire::PacketType type) {
  using enum wire::PacketType;
  switch (type) {
    case metadata: return PIPESPEC_METADATA;
    case directory: return PIPESPEC_DIRECTORY;
    case periodic_selection: return PIPESPEC_PERIODIC_SELECTION;
    case job_selection: return PIPESPEC_JOB_SELECTION;
    case periodic_capture: return PIPESPEC_PERIODIC_CAPTURE;
    case pre_job_capture:
    case post_job_capture: return PIPESPEC_JOB_CAPTURE;
    case timeline_directory: return PIPESPEC_TIMELINE_DIRECTORY;
    case timeline_messages: return PIPESPEC_TIMELINE_MESSAGES;
    default: return std::nullopt;
  }
}

// A packet as the C interface has it. It borrows the packet's strings.
class CPacket {
 public:
  explicit CPacket(const wire::Packet& packet);
  explicit CPacket(wire::Packet&&) = delete;
  CPacket(const CPacket&) = delete;
  CPacket& operator=(const CPacket&) = delete;

  const pipespec_packet* get() const { return &value_; }

 private:
  void fill(const wire::RawPacket&) {}
  void fill(const wire::Metadata& metadata);
  void fill(const wire::Directory& directory);
  template <class Key>
  void fill(const wire::BasicSelection<Key, std::vector<std::uint16_t>>& selection);
  void fill(const wire::Capture& capture);
  void fill(const wire::TimelineDirectory& directory);
  void fill(const wire::TimelineMessages& packet);

  pipespec_packet value_{};
  std::vector<pipespec_packet_version> versions_;
  std::vector<pipespec_device> devices_;
  std::vector<pipespec_counter_set> counter_sets_;
  std::vector<pipespec_category> categories_;
  std::vector<std::vector<pipespec_counter>> counters_;
  std::vector<pipespec_sample> samples_;
  std::vector<pipespec_declaration> declarations_;
  std::vector<pipespec_message> messages_;
};

// Copies everything that `value` points to.
wire::Packet from_c(const pipespec_packet& value);

}  // namespace pipespec::subject
