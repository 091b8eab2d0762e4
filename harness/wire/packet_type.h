// Type words, and who may send each.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pipespec::wire {

// A value outside this list is an unknown packet.
enum class PacketType : std::uint32_t {
  metadata = 0x00000000,
  ack = 0x00010000,
  directory = 0x00020000,
  directory_request = 0x00030000,
  periodic_selection = 0x00040000,
  job_selection = 0x00050000,
  activate_timeline = 0x00060000,
  deactivate_timeline = 0x00070000,
  timeline_directory = 0x04000000,
  timeline_messages = 0x04010000,
  periodic_capture = 0x0C000000,
  pre_job_capture = 0x0C080000,
  post_job_capture = 0x0C090000,
};

enum class Sender : std::uint8_t { client, host };

struct PacketKind {
  PacketType type;
  std::string_view name;
  bool from_client;
  bool from_host;
};

inline constexpr PacketKind packet_kinds[] = {
    {PacketType::metadata, "stream metadata", true, false},
    {PacketType::ack, "connection ack", false, true},
    {PacketType::directory, "counter directory", true, false},
    {PacketType::directory_request, "directory request", false, true},
    {PacketType::periodic_selection, "periodic selection", true, true},
    {PacketType::job_selection, "per-job selection", true, true},
    {PacketType::activate_timeline, "activate timeline", false, true},
    {PacketType::deactivate_timeline, "deactivate timeline", false, true},
    {PacketType::timeline_directory, "timeline directory", true, false},
    {PacketType::timeline_messages, "timeline messages", true, false},
    {PacketType::periodic_capture, "periodic capture", true, false},
    {PacketType::pre_job_capture, "pre-job capture", true, false},
    {PacketType::post_job_capture, "post-job capture", true, false},
};

// Null for an unknown type.
constexpr const PacketKind* find_kind(PacketType type) {
  for (const PacketKind& kind : packet_kinds) {
    if (kind.type == type) return &kind;
  }
  return nullptr;
}

constexpr bool may_send(Sender sender, PacketType type) {
  const PacketKind* kind = find_kind(type);
  return kind != nullptr && (sender == Sender::client ? kind->from_client : kind->from_host);
}

constexpr std::string_view name_of(PacketType type) {
  const PacketKind* kind = find_kind(type);
  return kind != nullptr ? kind->name : "unknown packet";
}

constexpr std::uint32_t word_of(PacketType type) { return static_cast<std::uint32_t>(type); }

// The low 16 bits of a type word are always zero.
constexpr bool is_well_formed(PacketType type) { return (word_of(type) & 0xffff) == 0; }

// "0/4", or "3/1/0" in the families whose id is a class and a type.
std::string family_and_id(PacketType type);

}  // namespace pipespec::wire
