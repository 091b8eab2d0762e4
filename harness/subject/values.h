// Packets between our model and the C interface's.
#pragma once

#include <algorithm>
#include <memory>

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

// The ack, the directory request, and the timeline's activation and deactivation.
constexpr bool is_bare_command(wire::PacketType type) { return wire::find_kind(type) != nullptr && !kind_of(type); }

// A packet as the C interface has it. It borrows the packet's strings.
class CPacket {
 public:
  explicit CPacket(const wire::Packet& packet);
  explicit CPacket(wire::Packet&&) = delete;
  CPacket(const CPacket&) = delete;
  CPacket& operator=(const CPacket&) = delete;

  const pipespec_packet* get() const { return &value_; }

 private:
  std::vector<std::unique_ptr<std::byte[]>> lists_;
  pipespec_packet value_{};
};

// The same, strings and all, in this thread's read-only input window. Its first list ends at a guard page.
struct ConstantPacket {
  const pipespec_packet* value;
  MutableBytes memory;  // writable
};
ConstantPacket constant_packet(const wire::Packet& packet);

// The members that a subject's decoders leave out, such as "counter.description".
class UnreadFields {
 public:
  UnreadFields() = default;
  // Throws std::runtime_error for a name that is no member's.
  explicit UnreadFields(std::string_view names);

  bool empty() const { return names_.empty(); }
  bool has(std::string_view name) const { return std::ranges::find(names_, name) != names_.end(); }
  // `packet` as such a decoder gives it.
  wire::Packet without_them(const wire::Packet& packet) const;

 private:
  std::vector<std::string> names_;
};

// Copies everything that `value` points to, on trust.
wire::Packet from_c(const pipespec_packet& value);

// The same for what a subject made of a body of `body_size` bytes.
struct Uncopied {
  std::string flaw;  // names the member that cannot be right; empty if the value is only too large for us
};
std::expected<wire::Packet, Uncopied> from_subject(const pipespec_packet& value, std::size_t body_size,
                                                   const UnreadFields& unread);

}  // namespace pipespec::subject
