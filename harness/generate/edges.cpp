#include "generate/edges.h"

#include <set>

namespace pipespec::generate {
namespace {

using wire::PacketType;
using enum Dimension::Kind;

constexpr std::uint64_t most_in_16_bits = 0xffff;
// For a list whose count has more bits than that, or is not written at all.
constexpr std::uint64_t past_16_bits = 0x10000;

std::string nth_name(const Filling& filling, std::size_t index) {
  return index == 0 ? filling.text : filling.text + '_' + std::to_string(index);
}

wire::Metadata metadata_specimen(const Filling& filling) {
  const auto word = static_cast<std::uint32_t>(filling.number);
  const std::uint32_t version = wire::current_version | (word % wire::current_version);
  wire::Metadata made{version, word, word, filling.text, filling.text, filling.text, filling.text, {}};
  // The first two are the ack and the directory, which is the least that a host accepts.
  for (std::uint32_t id = 1; id <= std::max<std::size_t>(filling.count, 2); ++id)
    made.packets.push_back({PacketType{id << 16}, version});
  return made;
}

wire::Directory directory_specimen(const Filling& filling, Features features, std::size_t counters) {
  const auto half = static_cast<std::uint16_t>(filling.number);
  const auto nonzero = [&](std::size_t index) {
    return static_cast<std::uint16_t>(1 + ((half + index + 0xfffe) % 0xffff));
  };
  wire::Directory made{.categories = {{filling.text, {}}}};
  for (std::size_t index = 0; index < filling.count; ++index) {
    if (features.devices) made.devices.push_back({nonzero(index), half, nth_name(filling, index)});
    if (features.counter_sets) made.counter_sets.push_back({nonzero(index), nonzero(0), nth_name(filling, index)});
  }
  for (std::size_t index = 0; index < counters; ++index) {
    const auto uid = static_cast<std::uint16_t>((half + index) % (features.last_uid ? 0x10000 : 0xffff));
    made.categories[0].counters.push_back({.uid = uid,
                                           .max_uid = uid,
                                           .device = made.devices.empty() ? std::uint16_t{0} : nonzero(0),
                                           .counter_set = made.counter_sets.empty() ? std::uint16_t{0} : nonzero(0),
                                           .name = nth_name(filling, index),
                                           .description = filling.text,
                                           .units = filling.text});
  }
  return made;
}

template <class Key>
wire::BasicSelection<Key, std::vector<std::uint16_t>> selection_specimen(const Filling& filling) {
  std::vector<std::uint16_t> uids(filling.count);
  for (std::uint64_t next = filling.number; std::uint16_t& uid : uids) uid = static_cast<std::uint16_t>(next++);
  return {static_cast<Key>(filling.number), std::move(uids)};
}

wire::Capture capture_specimen(wire::CaptureKind kind, const Filling& filling) {
  wire::Capture made{kind, filling.number, kind == wire::CaptureKind::periodic ? 0 : filling.number, {}};
  for (std::size_t index = 0; index < filling.count; ++index)
    made.samples.push_back(
        {static_cast<std::uint16_t>(filling.number + index), static_cast<std::uint32_t>(filling.number)});
  return made;
}

// The standard five come first.
wire::TimelineDirectory timeline_directory_specimen(const Filling& filling) {
  static const wire::TimelineDirectory standard = wire::standard_timeline_directory(wire::ThreadIdSize::eight);
  wire::TimelineDirectory made = standard;
  auto id = static_cast<std::uint32_t>(filling.number);
  for (std::size_t index = 0; index < filling.count; ++index, ++id) {
    id = std::max(id, static_cast<std::uint32_t>(standard.declarations.size()));
    made.declarations.push_back({id, nth_name(filling, index), filling.text, "p", filling.text});
  }
  return made;
}

wire::TimelineMessages messages_specimen(const Filling& filling, std::size_t messages) {
  // Arm NN has the short thread id.
  wire::TimelineMessages made{wire::ThreadIdSize::four, {}};
  for (std::size_t index = 0; index < messages; ++index) {
    const std::uint64_t n = filling.number + (index / 5);
    switch (index % 5) {
      case 0: made.messages.emplace_back(wire::Label{n, filling.text}); break;
      case 1: made.messages.emplace_back(wire::Entity{n}); break;
      case 2: made.messages.emplace_back(wire::EventClass{n, n}); break;
      case 3: made.messages.emplace_back(wire::Relationship{wire::RelationshipType::label, n, n, n, n}); break;
      default: made.messages.emplace_back(wire::Event{n, static_cast<std::uint32_t>(n), n});
    }
  }
  return made;
}

Features plain_but(bool Features::* feature) {
  Features features = plain_features;
  if (feature != nullptr) features.*feature = true;
  return features;
}

// Letters that differ from their neighbours, so that one out of place shows.
std::string letters(std::uint64_t size) {
  std::string text(size, '\0');
  for (std::size_t at = 0; at < text.size(); ++at) text[at] = static_cast<char>('a' + ((at + 5) % 23));
  return text;
}

// The length of the string that `field` picks in a specimen.
template <class Value, class Field>
Dimension length_of(PacketType type, std::string_view name, std::uint64_t least, Field field,
                    bool Features::* feature = nullptr) {
  const auto make = [=](std::uint64_t size) {
    wire::Packet made = specimen(type, {.count = 1}, plain_but(feature));
    std::invoke(field, std::get<Value>(made)) = letters(size);
    return made;
  };
  return {name, length, least, longest_text, make, feature};
}

Dimension count_of(PacketType type, std::string_view name, std::uint64_t least, std::uint64_t most) {
  return {name, count, least, most, [=](std::uint64_t size) { return specimen(type, {.count = size}); }};
}

Dimension numbers_of(PacketType type, std::uint64_t most, bool Features::* feature = nullptr) {
  const auto make = [=](std::uint64_t value) {
    return specimen(type, {.number = value, .count = 1}, plain_but(feature));
  };
  return {"numbers", number, 0, most, make, feature};
}

std::vector<Dimension> directory_dimensions() {
  using wire::Directory;
  constexpr PacketType type = PacketType::directory;
  const auto records = [](std::string_view name, bool Features::* feature) {
    const auto make = [=](std::uint64_t size) { return directory_specimen({.count = size}, plain_but(feature), 1); };
    return Dimension{name, count, 0, most_in_16_bits, make, feature};
  };
  const auto counters = [](std::uint64_t size) { return directory_specimen({}, plain_features, size); };
  const auto categories = [counters](std::uint64_t size) {
    Directory made;
    for (Directory one = counters(size); wire::Counter & counter : one.categories[0].counters)
      made.categories.push_back({counter.name, {counter}});
    return made;
  };
  const auto cores = [](std::uint64_t size) {
    Directory made = directory_specimen({.number = 0}, plain_features, 1);
    made.categories[0].counters[0].max_uid = static_cast<std::uint16_t>(size - 1);
    return made;
  };
  const auto counter = [](Directory& directory) -> auto& { return directory.categories[0].counters[0]; };
  return {
      {"counter count", count, 1, most_in_16_bits, counters},
      {"category count", count, 0, most_in_16_bits, categories},
      records("device count", &Features::devices),
      records("counter set count", &Features::counter_sets),
      {"uids of one counter", number, 1, most_in_16_bits, cores, &Features::per_core},
      length_of<Directory>(type, "category name's length", 1,
                           [](Directory& d) -> auto& { return d.categories[0].name; }),
      length_of<Directory>(type, "counter name's length", 1, [=](Directory& d) -> auto& { return counter(d).name; }),
      length_of<Directory>(type, "description's length", 1,
                           [=](Directory& d) -> auto& { return counter(d).description; }),
      length_of<Directory>(type, "units' length", 1, [=](Directory& d) -> auto& { return counter(d).units; }),
      length_of<Directory>(
          type, "device name's length", 1, [](Directory& d) -> auto& { return d.devices[0].name; }, &Features::devices),
      length_of<Directory>(
          type, "counter set name's length", 1, [](Directory& d) -> auto& { return d.counter_sets[0].name; },
          &Features::counter_sets),
      numbers_of(type, most_in_16_bits),
      numbers_of(type, most_in_16_bits, &Features::devices),
      numbers_of(type, most_in_16_bits, &Features::counter_sets),
      numbers_of(type, most_in_16_bits, &Features::last_uid),
  };
}

std::vector<Dimension> timeline_directory_dimensions() {
  using wire::TimelineDirectory;
  constexpr PacketType type = PacketType::timeline_directory;
  const auto length_of_last = [](std::string_view name, std::uint64_t least, std::string wire::Declaration::* field) {
    return length_of<TimelineDirectory>(type, name, least,
                                        [=](TimelineDirectory& d) -> auto& { return d.declarations.back().*field; });
  };
  const auto arguments = [](std::uint64_t size) {
    TimelineDirectory made = timeline_directory_specimen({.count = 1});
    wire::Declaration& last = made.declarations.back();
    last.argument_types.assign(size, 'p');
    last.argument_names.clear();
    for (std::uint64_t index = 0; index < size; ++index) last.argument_names += index == 0 ? "a" : ",a";
    return made;
  };
  // With the standard five, the count passes through the same edges as any other.
  const auto declarations = [](std::uint64_t size) { return timeline_directory_specimen({.count = size - 5}); };
  return {{"declaration count", count, 5, past_16_bits, declarations},
          {"argument count", length, 0, longest_text, arguments},
          length_of_last("name's length", 1, &wire::Declaration::name),
          length_of_last("UI name's length", 0, &wire::Declaration::ui_name),
          length_of_last("argument name's length", 1, &wire::Declaration::argument_names),
          numbers_of(type, std::numeric_limits<std::uint32_t>::max())};
}

void add_near(std::set<std::uint64_t>& values, std::uint64_t value, std::uint64_t reach) {
  for (std::uint64_t near = value - std::min(value, reach); near <= value + reach; ++near) values.insert(near);
}

}  // namespace

wire::Packet specimen(PacketType type, const Filling& filling, Features features) {
  switch (type) {
    case PacketType::metadata: return metadata_specimen(filling);
    case PacketType::directory: return directory_specimen(filling, features, filling.count);
    case PacketType::periodic_selection: return selection_specimen<std::uint32_t>(filling);
    case PacketType::job_selection: return selection_specimen<std::uint64_t>(filling);
    case PacketType::periodic_capture:
    case PacketType::pre_job_capture:
    case PacketType::post_job_capture: return capture_specimen(wire::CaptureKind{wire::word_of(type)}, filling);
    case PacketType::timeline_directory: return timeline_directory_specimen(filling);
    case PacketType::timeline_messages: return messages_specimen(filling, 5 * filling.count);
    default: return wire::RawPacket{type, {}};
  }
}

std::vector<Dimension> dimensions_of(PacketType type) {
  using wire::Metadata;
  const Dimension numbers = numbers_of(type, std::numeric_limits<std::uint64_t>::max());
  switch (type) {
    case PacketType::metadata:
      return {count_of(type, "entry count", 2, most_in_16_bits),
              length_of<Metadata>(type, "info's length", 0, &Metadata::info),
              length_of<Metadata>(type, "hardware version's length", 0, &Metadata::hardware_version),
              length_of<Metadata>(type, "software version's length", 0, &Metadata::software_version),
              length_of<Metadata>(type, "process name's length", 0, &Metadata::process_name),
              numbers_of(type, std::numeric_limits<std::uint32_t>::max())};
    case PacketType::directory: return directory_dimensions();
    case PacketType::periodic_selection:
    case PacketType::job_selection: return {count_of(type, "uid count", 0, past_16_bits), numbers};
    case PacketType::periodic_capture:
    case PacketType::pre_job_capture:
    case PacketType::post_job_capture: return {count_of(type, "sample count", 0, past_16_bits), numbers};
    case PacketType::timeline_directory: return timeline_directory_dimensions();
    case PacketType::timeline_messages:
      return {{"message count", count, 0, past_16_bits, [](std::uint64_t size) { return messages_specimen({}, size); }},
              length_of<wire::TimelineMessages>(type, "label's length", 0,
                                                [](wire::TimelineMessages& packet) -> auto& {
                                                  return std::get<wire::Label>(packet.messages[0]).text;
                                                }),
              numbers};
    default: return {};
  }
}

std::vector<std::uint64_t> edges(std::uint64_t least, std::uint64_t most) {
  constexpr std::uint64_t small = 70;  // past a buffer of 64, with its length and its NUL
  std::set<std::uint64_t> values{most - 1, most};
  add_near(values, 0, small);
  for (int bit = 0; bit < 64; ++bit) add_near(values, std::uint64_t{1} << bit, 1);
  for (const std::uint64_t round : {100, 1000, 10'000}) add_near(values, round, 1);
  return {values.lower_bound(least), values.upper_bound(most)};
}

std::vector<std::uint64_t> edges(const Dimension& dimension) {
  std::vector<std::uint64_t> plain = edges(dimension.least, dimension.most);
  if (dimension.kind == number) return plain;
  std::set<std::uint64_t> values(plain.begin(), plain.end());
  // The size is all but linear in the value, so two of them tell where it crosses a bound.
  constexpr std::uint64_t near = 20, step = 40;
  const std::uint64_t size = wire::encoded_size(dimension.make(near));
  const std::uint64_t growth = wire::encoded_size(dimension.make(near + step)) - size;
  const std::uint64_t reach = 1 + ((wire::header_size + 4) * step / growth);  // with or without header and padding
  for (std::uint64_t bound = std::bit_ceil(size); bound <= past_16_bits; bound *= 2)
    add_near(values, near + ((bound - size) * step / growth), reach);

  constexpr std::uint64_t most_bytes_in_full = 160 << 10;
  std::erase_if(values, [&](std::uint64_t value) {
    return value * growth / step > most_bytes_in_full && value != dimension.most && !std::has_single_bit(value);
  });
  return {values.lower_bound(dimension.least), values.upper_bound(dimension.most)};
}

}  // namespace pipespec::generate
