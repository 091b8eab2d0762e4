#include "wire/metadata.h"

#include <fmt/format.h>

#include <array>

namespace pipespec::wire {
namespace {

std::array<std::string_view, 4> strings_of(const Metadata& metadata) {
  return {metadata.info, metadata.hardware_version, metadata.software_version, metadata.process_name};
}

bool read_c_string(const Reader& reader, std::uint32_t offset, Text& text) {
  const auto rest = offset >= metadata_at::pool ? reader.rest(offset) : std::nullopt;
  if (!rest) return false;
  const std::string_view chars = as_text(*rest);
  const std::size_t end = chars.find('\0');
  text = {chars.substr(0, end), offset, end != std::string_view::npos};
  return true;
}

}  // namespace

std::string version_text(std::uint32_t version) {
  return fmt::format("{}.{}.{}", major_of(version), (version >> 12) & 0x3ff, version & 0xfff);
}

bool Metadata::lists(PacketType type) const {
  return std::ranges::find(packets, type, &PacketVersion::type) != packets.end();
}

Decoded<MetadataView> decode_metadata(Bytes body, ByteOrder order) {
  namespace at = metadata_at;
  const Reader reader(body, order);
  if (const auto first = reader.record<4>(0); first && first->u32<0>() != magic) {
    return std::unexpected(DecodeError{Problem::bad_magic, 0, "magic", first->u32<0>()});
  }
  const auto fixed = reader.record<at::pool>(0);
  if (!fixed) return std::unexpected(DecodeError{Problem::too_short, 0, "ten fixed words", body.size()});

  MetadataView view{.version = fixed->u32<at::version>(),
                    .max_data_length = fixed->u32<at::max_data_length>(),
                    .pid = fixed->u32<at::pid>(),
                    .reserved = fixed->u32<at::reserved>(),
                    .version_table_at = fixed->u32<at::version_table>()};
  const struct {
    Text& text;
    std::uint32_t at;
    std::uint32_t offset;
    std::string_view name;
  } strings[] = {
      {view.info, at::info, fixed->u32<at::info>(), "info"},
      {view.hardware_version, at::hardware_version, fixed->u32<at::hardware_version>(), "hardware version"},
      {view.software_version, at::software_version, fixed->u32<at::software_version>(), "software version"},
      {view.process_name, at::process_name, fixed->u32<at::process_name>(), "process name"},
  };
  for (const auto& string : strings) {
    if (string.at == at::hardware_version && string.offset == 0) continue;
    if (!read_c_string(reader, string.offset, string.text))
      return std::unexpected(DecodeError{Problem::offset_out_of_bounds, string.at, string.name, string.offset});
  }

  const std::uint32_t table = view.version_table_at;
  const auto count = table >= at::pool ? reader.record<4>(table) : std::nullopt;
  if (!count)
    return std::unexpected(DecodeError{Problem::offset_out_of_bounds, at::version_table, "version table", table});
  const auto packets = reader.list<PacketVersion>(std::uint64_t{table} + 4, count->high<0>());
  if (!packets)
    return std::unexpected(DecodeError{Problem::table_out_of_bounds, table, "version table", table, count->high<0>()});
  view.packets = *packets;
  return view;
}

Metadata to_model(const MetadataView& view) {
  return {view.version,
          view.max_data_length,
          view.pid,
          std::string(view.info.chars),
          std::string(view.hardware_version.chars),
          std::string(view.software_version.chars),
          std::string(view.process_name.chars),
          view.packets.to_vector()};
}

std::size_t encoded_size(const Metadata& metadata) {
  std::size_t size = header_size + metadata_at::pool + 4 + (8 * metadata.packets.size());
  for (const std::string_view text : strings_of(metadata)) size += text.size() + 1;
  return size;
}

Encoded encode(const Metadata& metadata, ByteOrder order, MutableBytes out) {
  if (metadata.packets.size() > 0xffff) return std::unexpected(EncodeError::beyond_format);
  return write_packet(PacketType::metadata, encoded_size(metadata), order, out, [&](Writer& pool) {
    const Writer body = pool;
    Writer fixed = pool.split(metadata_at::pool);
    for (const std::uint32_t word : {magic, metadata.version, metadata.max_data_length, metadata.pid}) fixed.u32(word);
    for (const std::string_view text : strings_of(metadata)) {
      fixed.u32(pool.distance_from(body));
      pool.bytes(as_bytes(text));
      pool.put(std::uint8_t{0});
    }
    fixed.u32(pool.distance_from(body));
    fixed.u32(0);
    pool.halves(metadata.packets.size(), 0);
    for (const PacketVersion& packet : metadata.packets) {
      pool.u32(word_of(packet.type));
      pool.u32(packet.version);
    }
  });
}

}  // namespace pipespec::wire
