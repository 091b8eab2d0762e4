#include "recordings/kind.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "conversation/transcript.h"
#include "wire/directory.h"
#include "wire/framer.h"
#include "wire/metadata.h"

namespace pipespec::recordings {
namespace {

constexpr ByteOrder both_orders[] = {ByteOrder::little, ByteOrder::big};

bool starts_as_transcript(std::string_view text) {
  for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1) {
    end = std::min(text.find('\n', at), text.size());
    const auto words = base::words_of(text.substr(at, end - at));
    if (!words.empty()) return words.front() == conversation::transcript_signature;
  }
  return false;
}

bool word_is(Bytes head, std::size_t at, std::uint32_t value) {
  const auto word = wire::Reader(head, native_order).record<4>(at);
  return word && (word->u32<0>() == value || word->u32<0>() == std::byteswap(value));
}

bool starts_with_ack(Bytes head) { return word_is(head, 0, word_of(wire::PacketType::ack)) && word_is(head, 4, 0); }

// Stricter than the type word alone, which icons, fonts and runs of zeros would pass.
bool is_plausible(wire::PacketType type, std::uint32_t length) {
  if (find_kind(type) == nullptr || length > wire::max_body_size) return false;
  if (!may_send(wire::Sender::client, type)) return length == 0;
  if (type == wire::PacketType::metadata) return length >= wire::metadata_at::pool;
  if (type == wire::PacketType::directory) return length >= wire::directory_size::header;
  return may_send(wire::Sender::host, type) ? length % 2 == 0 : length >= 7;
}

// Follows the lengths for a few packets, to the first that only one side may send.
std::optional<FileKind> kind_by_packets(Bytes head, ByteOrder order) {
  const wire::Reader reader(head, order);
  std::optional<FileKind> kind;
  std::uint64_t at = 0;
  for (int strays = 0; const auto header = reader.record<wire::header_size>(at);) {
    const wire::PacketType type{header->u32<0>()};
    const std::uint64_t body = at + wire::header_size;
    at = body + header->u32<4>();
    bool plausible = is_plausible(type, header->u32<4>());
    if (type == wire::PacketType::metadata) {
      // Four zeros prove little, so its offset of the version table must make sense too, if the file gets that far.
      const auto table = reader.record<4>(body + wire::metadata_at::version_table);
      plausible &= table ? table->u32<0>() >= wire::metadata_at::pool && table->u32<0>() < header->u32<4>()
                         : header->u32<4>() < file_head_size;
    }
    if (!plausible && ++strays == 2) break;
    if (!plausible) continue;
    if (!may_send(wire::Sender::host, type)) return FileKind::client_recording;
    kind = FileKind::host_recording;
    if (!may_send(wire::Sender::client, type)) break;
  }
  return kind;
}

// For a file that ends inside its first header.
std::optional<FileKind> kind_by_type_word(Bytes head) {
  const Bytes start = head.first(std::min<std::size_t>(head.size(), 4));
  for (const wire::PacketKind& kind : wire::packet_kinds) {
    for (const ByteOrder order : both_orders) {
      const auto word = std::bit_cast<std::array<std::uint8_t, 4>>(in_order(word_of(kind.type), order));
      if (std::ranges::equal(start, std::span(word).first(start.size())))
        return kind.from_host ? FileKind::host_recording : FileKind::client_recording;
    }
  }
  return std::nullopt;
}

std::string other_kind(Bytes head) {
  static constexpr std::pair<std::string_view, std::string_view> signatures[] = {
      {"\x1f\x8b", "compressed with gzip; pipe it through zcat"},
      {"\x28\xb5\x2f\xfd", "compressed with zstd; pipe it through zstdcat"},
      {"\3757zXZ", "compressed with xz; pipe it through xzcat"},
      {"BZh", "compressed with bzip2; pipe it through bzcat"},
      {"PK\3\4", "a zip archive"},
      {"\177ELF", "an ELF program or library"},
      {"\x89PNG", "a PNG image"},
      {"\xff\xfe", "UTF-16 text; a transcript must be saved as UTF-8"},
      {"\xfe\xff", "UTF-16 text; a transcript must be saved as UTF-8"},
  };
  for (const auto& [signature, kind] : signatures) {
    if (as_text(head).starts_with(signature)) return fmt::format("it is {}", kind);
  }
  if (std::ranges::all_of(head, [](std::uint8_t byte) { return byte == 0; }))
    return fmt::format("its first {} bytes are all zeros", head.size());
  if (std::ranges::all_of(head, [](std::uint8_t byte) { return byte >= ' ' || (byte >= '\t' && byte <= '\r'); }))
    return fmt::format("it is text that does not start with `{}`", conversation::transcript_signature);
  return fmt::format("it starts with {:02x}, which is no packet's header",
                     fmt::join(head.first(std::min(head.size(), wire::header_size)), " "));
}

}  // namespace

bool shows_kind(Bytes head) {
  return head.size() >= file_head_size || word_is(head, wire::header_size, wire::magic) || starts_with_ack(head) ||
         starts_as_transcript(as_text(head));
}

std::expected<FileKind, std::string> kind_of_file(Bytes head) {
  if (head.empty()) return std::unexpected("the file is empty");
  head = head.first(std::min(head.size(), file_head_size));
  if (starts_as_transcript(as_text(head))) return FileKind::transcript;
  if (starts_with_ack(head)) return FileKind::host_recording;
  if (word_is(head, wire::header_size, wire::magic)) return FileKind::client_recording;
  for (const ByteOrder order : both_orders) {
    if (const auto kind = kind_by_packets(head, order)) return *kind;
  }
  // Metadata behind a few stray bytes.
  for (std::size_t at = 1; at < 64; ++at) {
    if (word_is(head, at, 0) && word_is(head, at + wire::header_size, wire::magic)) return FileKind::client_recording;
  }
  if (const auto kind = head.size() < wire::header_size ? kind_by_type_word(head) : std::nullopt) return *kind;
  return std::unexpected("this is neither a recording nor a transcript: " + other_kind(head));
}

}  // namespace pipespec::recordings
