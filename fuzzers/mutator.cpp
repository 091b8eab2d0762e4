#include "mutator.h"

#include "generate/packets.h"
#include "generate/placement.h"
#include "generate/streams.h"
#include "packets.h"

namespace pipespec::fuzz {
namespace {

// Half of the time, tables, records and strings go to other places than our encoder's, or into a layout of 2019.
wire::RawPacket lay_out(const wire::Packet& value, ByteOrder order, generate::Choices& choices) {
  const auto* metadata = std::get_if<wire::Metadata>(&value);
  const auto* directory = std::get_if<wire::Directory>(&value);
  ByteVector bytes;
  if ((metadata == nullptr && directory == nullptr) || choices.one_in(2)) {
    bytes = wire::to_bytes(value, order);
  } else if (metadata != nullptr) {
    bytes = generate::place(*metadata, order, choices);
  } else {
    const wire::DirectoryLayout layout = choices.one_in(4) ? generate::old_layout(choices) : wire::DirectoryLayout{};
    bytes = generate::place(*directory, order, layout, choices);
  }
  bytes.erase(bytes.begin(), bytes.begin() + wire::header_size);
  return {subject::type_of(value), std::move(bytes)};
}

ByteVector random_bytes(generate::Choices& choices, std::size_t count, std::uint8_t most) {
  ByteVector bytes(count);
  std::uint64_t eight = 0;
  for (std::size_t index = 0; index < count; ++index, eight >>= 8) {
    if (index % sizeof eight == 0) eight = choices.up_to(~std::uint64_t{0});
    bytes[index] = static_cast<std::uint8_t>((eight & 0xff) % (most + 1U));
  }
  return bytes;
}

void insert_packet(Stream& stream, const Target& target, generate::Choices& choices) {
  const wire::PacketType type = target.whole_stream && choices.one_in(4)
                                    ? generate::unknown_packet_type(choices)
                                    : target.types[choices.up_to(target.types.size() - 1)];
  // Generators make small values once their bytes run out, and the largest from bytes above 251.
  const ByteVector entropy = random_bytes(choices, choices.size(96, 512), 251);
  generate::Choices few = generate::Choices::from_bytes(entropy).unrecorded();
  const wire::Packet value = generate::packet(few, type);
  if (!is_modest(value)) return;
  if (!target.whole_stream && !choices.one_in(4)) stream.packets.clear();
  const auto at = static_cast<std::ptrdiff_t>(choices.up_to(stream.packets.size()));
  stream.packets.insert(stream.packets.begin() + at, lay_out(value, stream.order, choices));
}

void swap_byte_order(Stream& stream, generate::Choices& choices) {
  const ByteOrder other = stream.order == ByteOrder::big ? ByteOrder::little : ByteOrder::big;
  wire::PacketDecoder decoder;
  for (wire::RawPacket& packet : stream.packets) {
    const auto value = decode(decoder, packet, stream.order);
    if (value && is_modest(*value)) packet = lay_out(*value, other, choices);
  }
  stream.order = other;
}

// False if the packet has no value to change.
bool change_value(Stream& stream, wire::RawPacket& packet, const Mutation& mutation) {
  wire::PacketDecoder decoder;
  for (const wire::RawPacket& earlier : std::span(stream.packets.data(), &packet)) {
    if (earlier.type == wire::PacketType::timeline_directory) std::ignore = decode(decoder, earlier, stream.order);
  }
  auto value = decode(decoder, packet, stream.order);
  if (!value || !is_modest(*value)) return false;
  mutate_value(*value, mutation);
  packet = lay_out(*value, stream.order, mutation.choices);
  return true;
}

void mutate_packets(ByteVector& bytes, const Target& target, const Mutation& mutation) {
  generate::Choices& choices = mutation.choices;
  const std::uint64_t how = choices.up_to(19);
  if (how == 0) return mutation.of_bytes(bytes);
  Stream stream = split(bytes);
  if (stream.packets.empty() || how <= 2) {
    insert_packet(stream, target, choices);
  } else if (how == 3 && choices.one_in(2)) {
    swap_byte_order(stream, choices);
  } else if (how <= (target.whole_stream ? 5 : 3)) {
    mutation.of_list(stream.packets);
  } else {
    wire::RawPacket& packet = stream.packets[choices.up_to(stream.packets.size() - 1)];
    if (how == 6 || how == 7) {
      generate::damage(choices, packet.body, stream.order);
    } else if (how <= 10 || !change_value(stream, packet, mutation)) {
      mutation.of_bytes(packet.body);
    }
  }
  bytes = join(stream, std::move(bytes));
}

// A transcript's line may end in packets as hex.
bool mutate_hex(std::string& line, const Mutation& mutation) {
  const auto words = base::words_of(line);
  auto bytes = words.size() == 3 ? base::parse_hex(words[2]) : std::nullopt;
  if (!bytes) return false;
  const auto sender = words[1] == "host" ? wire::Sender::host : wire::Sender::client;
  mutate_packets(*bytes, {.types = types_from(sender), .whole_stream = true}, mutation);
  line = line.substr(0, words[2].data() - line.data()) + base::to_hex(*bytes);
  return true;
}

// Times must not fall, so a transcript's lines trade all but their first words.
void keep_times_in_order(std::vector<std::string>& lines) {
  std::uint64_t last = 0;
  for (std::string& line : lines) {
    const std::size_t end = line.find(' ');
    const auto time = base::parse_number(std::string_view(line).substr(0, end));
    if (time && *time < last) line.replace(0, end, std::to_string(last));
    last = std::max(last, time.value_or(0));
  }
}

void mutate_text(ByteVector& bytes, Format format, const Mutation& mutation) {
  generate::Choices& choices = mutation.choices;
  if (bytes.empty() || choices.one_in(8)) return mutation.of_bytes(bytes);
  std::vector<std::string> lines;
  for (std::string_view rest = as_text(bytes); !rest.empty();) {
    const std::string& line = lines.emplace_back(rest.substr(0, rest.find('\n')));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  std::string& line = lines[choices.up_to(lines.size() - 1)];
  if (choices.one_in(4)) {
    mutation.of_list(lines);
  } else if (format != Format::transcript || choices.one_in(4) || !mutate_hex(line, mutation)) {
    mutation.of_bytes(line);
  }
  if (format == Format::transcript) keep_times_in_order(lines);
  bytes.clear();
  for (const std::string& each : lines) append(bytes, as_bytes(each + '\n'));
}

}  // namespace

ByteVector mutate(const Target& target, Bytes input, std::size_t max_size, std::uint64_t seed,
                  const ByteMutator& bytes) {
  generate::Choices choices = generate::Choices::from_seed(seed).unrecorded();
  // Coverage is blind to most wrong values, and small steps from the corpus reach few of them.
  if (target.format == Format::choices && choices.one_in(4)) return random_bytes(choices, max_size, 255);
  for (int attempt = 0; attempt < 3 && target.format != Format::choices; ++attempt) {
    ByteVector result(input.begin(), input.end());
    target.format == Format::packets ? mutate_packets(result, target, {choices, bytes})
                                     : mutate_text(result, target.format, {choices, bytes});
    if (!result.empty() && result.size() <= max_size && !std::ranges::equal(result, input)) return result;
  }
  ByteVector result(input.begin(), input.end());
  result.resize(std::max(input.size(), max_size));
  result.resize(std::min(bytes(result.data(), input.size(), max_size), max_size));
  return result;
}

}  // namespace pipespec::fuzz
