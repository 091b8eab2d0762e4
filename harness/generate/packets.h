// Generators of legal packets of every kind.
#pragma once

#include "generate/choices.h"
#include "wire/packet.h"

namespace pipespec::generate {

// The format allows more, but this is past anything that a 16-bit length can hold.
inline constexpr std::size_t longest_text = 65'536;

// What a directory may hold. Leaving features out shows which one an implementation gets wrong.
struct Features {
  bool devices = true;
  bool counter_sets = true;
  bool per_core = true;     // counters that own several uids
  bool odd_strings = true;  // empty ones, and control characters
  bool last_uid = true;     // 65535, for a counter
  bool empty_categories = true;
  bool shared_names = false;  // for counters of one category on different devices, which Arm NN cannot register
};

ByteOrder byte_order(Choices& choices);

wire::Metadata metadata(Choices& choices);
wire::Directory directory(Choices& choices, Features features = {});
wire::PeriodicSelection periodic_selection(Choices& choices);
wire::JobSelection job_selection(Choices& choices);
wire::Capture capture(Choices& choices, wire::CaptureKind kind);
wire::TimelineDirectory timeline_directory(Choices& choices);
// Each message is legal under the standard declarations. Their GUIDs need not refer to each other.
wire::TimelineMessages timeline_messages(Choices& choices);

// A host's bare command is empty. An unknown type gets any body.
wire::Packet packet(Choices& choices, wire::PacketType type, Features features = {});
// One of the protocol's thirteen.
wire::PacketType packet_type(Choices& choices);
// Well formed, and none of the thirteen.
wire::PacketType unknown_packet_type(Choices& choices);

}  // namespace pipespec::generate
