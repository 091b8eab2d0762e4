// Stream metadata (0/0): who the client is and which packets it speaks.
#pragma once

#include <string>

#include "wire/error.h"
#include "wire/packet_type.h"
#include "wire/text.h"

namespace pipespec::wire {

inline constexpr std::uint32_t magic = 0x45495434;

constexpr std::uint32_t make_version(std::uint32_t major, std::uint32_t minor, std::uint32_t patch) {
  return (major << 22) | (minor << 12) | patch;
}
constexpr std::uint32_t major_of(std::uint32_t version) { return version >> 22; }
inline constexpr std::uint32_t current_version = make_version(1, 0, 0);

// "1.0.0"
std::string version_text(std::uint32_t version);

struct PacketVersion {
  PacketType type{};
  std::uint32_t version = current_version;
  bool operator==(const PacketVersion&) const = default;
};

template <>
struct Packing<PacketVersion> {
  static constexpr std::size_t size = 8;
  static PacketVersion read(Record<size> entry) { return {PacketType{entry.u32<0>()}, entry.u32<4>()}; }
};

struct Metadata {
  std::uint32_t version = current_version;
  std::uint32_t max_data_length = 0;
  std::uint32_t pid = 0;
  std::string info;
  std::string hardware_version;
  std::string software_version;
  std::string process_name;
  std::vector<PacketVersion> packets;

  bool lists(PacketType type) const;
  bool operator==(const Metadata&) const = default;
};

// Where the fixed words are in the body.
namespace metadata_at {
inline constexpr std::uint32_t version = 4, max_data_length = 8, pid = 12, info = 16, hardware_version = 20,
                               software_version = 24, process_name = 28, version_table = 32, reserved = 36, pool = 40;
}

// Each Text's `at` is its offset. The 2019 layouts give an empty hardware version the offset 0: that decodes as empty.
struct MetadataView {
  std::uint32_t version = 0;
  std::uint32_t max_data_length = 0;
  std::uint32_t pid = 0;
  std::uint32_t reserved = 0;
  Text info;
  Text hardware_version;
  Text software_version;
  Text process_name;
  std::uint32_t version_table_at = 0;
  List<PacketVersion> packets;
};

Decoded<MetadataView> decode_metadata(Bytes body, ByteOrder order);
Metadata to_model(const MetadataView& view);

std::size_t encoded_size(const Metadata& metadata);
Encoded encode(const Metadata& metadata, ByteOrder order, MutableBytes out);

}  // namespace pipespec::wire
