// The file-only connection under any bytes from a client: its handlers see each whole packet once, and it sends just
// the commands that those call for.
#include "transport/file_only.h"

#include <set>

#include "generate/streams.h"
#include "oracles.h"

namespace pipespec::fuzz {
namespace {

std::set<std::uint16_t> uids_of(const wire::Directory& directory) {
  std::set<std::uint16_t> uids;
  for (const wire::Category& category : directory.categories) {
    for (const wire::Counter& counter : category.counters) {
      for (std::uint32_t uid = counter.uid; uid <= counter.max_uid; ++uid)
        uids.insert(uids.end(), static_cast<std::uint16_t>(uid));
    }
  }
  return uids;
}

void check_commands(const Stream& seen, Bytes sent) {
  using enum wire::PacketType;
  wire::PacketDecoder decoder;
  ByteVector expected;
  const auto expect = [&](wire::PacketType type) {
    append(expected, wire::to_bytes(wire::RawPacket{type}, seen.order));
  };
  for (const wire::RawPacket& packet : seen.packets) {
    if (packet.type != (expected.empty() ? metadata : directory)) continue;
    const auto value = decode(decoder, packet, seen.order);
    if (packet.type == metadata) {
      if (value) expect(ack);
      if (value && std::get<wire::Metadata>(*value).lists(activate_timeline)) expect(activate_timeline);
      continue;
    }
    require(as_text(sent).starts_with(as_text(expected)) && sent.size() >= expected.size() + 12, "selects");
    const auto selection =
        wire::decode_periodic_selection(sent.subspan(expected.size() + wire::header_size), seen.order);
    if (!selection || !value) return require(selection.has_value(), "selects");
    std::vector<std::uint16_t> uids = selection->uids.to_vector();
    std::ranges::sort(uids);
    return require(std::ranges::equal(uids, uids_of(std::get<wire::Directory>(*value))), "selects-each-uid-once");
  }
  require(std::ranges::equal(sent, expected), "acks-once");
}

void fuzz_file_only(Bytes input) {
  ByteVector seen;
  transport::FileOnlyOptions file_only;
  file_only.handlers.add_for_all([&](const wire::Frame& frame) { append(seen, frame.bytes); });
  const auto connection = transport::file_only_connections(file_only)().value();
  generate::Choices choices = choices_beside(input);
  for (const Bytes piece : generate::cut(choices, input)) std::ignore = connection->write(piece, {});
  const bool delivered = connection->close().has_value();

  wire::Framer framer;
  framer.feed(input);
  while (framer.next() == wire::Framer::Status::done) {
  }
  require(std::ranges::equal(seen, input.first(framer.offset())), "handlers-see-every-packet");
  require(delivered == (seen.size() == input.size()), "loss-is-reported");

  ByteVector sent;
  std::uint8_t block[4096];
  while (const std::size_t count = connection->read(block, {}).value()) append(sent, Bytes(block, count));
  check_commands(split(seen), sent);
}

const Registration file_only_target(
    {"file-only", Format::packets, fuzz_file_only, {wire::PacketType::metadata, wire::PacketType::directory}, true});

}  // namespace
}  // namespace pipespec::fuzz
