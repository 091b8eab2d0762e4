#include "generate/packets.h"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <tuple>

namespace pipespec::generate {
namespace {

enum class Alphabet : std::uint8_t { identifier, printable, seven_bit };

char letter(Alphabet alphabet, std::uint64_t index) {
  constexpr std::string_view identifier = "abcdefghijklmnopqrstuvwxyz_0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (alphabet == Alphabet::identifier) return identifier[index % identifier.size()];
  const std::uint64_t first = alphabet == Alphabet::printable ? ' ' : 1;
  const std::uint64_t last = alphabet == Alphabet::printable ? '~' : 127;
  return static_cast<char>(first + (('a' - first + index) % (last - first + 1)));
}

// Two choices, however long it is, which keeps shrinking quick. The simplest of each length is "abc...".
std::string text(Choices& choices, Alphabet alphabet, std::size_t shortest = 0) {
  std::string chars(shortest + choices.size(12, longest_text - shortest), '\0');
  const std::uint64_t pattern = choices.up_to(255);
  for (std::size_t at = 0; at < chars.size(); ++at) chars[at] = letter(alphabet, pattern + (at * (1 + (pattern / 16))));
  return chars;
}

// A few elements drawn one by one, and now and then a crowd of the simplest ones. Where a repeat would not count, so
// that its loss would not show, `number` tells those apart.
template <class Make, class Number = std::nullptr_t>
auto list(Choices& choices, unsigned average, std::size_t crowd, Make make, Number number = {}) {
  std::vector<decltype(make(choices))> elements;
  choices.repeat(average, 64, [&] { elements.push_back(make(choices)); });
  Choices simplest;
  for (const std::size_t size = choices.size(0, crowd); elements.size() < size;) {
    elements.push_back(make(simplest));
    if constexpr (!std::is_null_pointer_v<Number>)
      std::invoke(number, elements.back()) = static_cast<std::uint16_t>(elements.size());
  }
  return elements;
}

// Hands out each uid once.
class Uids {
 public:
  // The wanted one if it is free, or else the lowest that is.
  std::uint16_t take(std::uint16_t wanted) {
    while (taken_[lowest_]) ++lowest_;
    const std::uint16_t uid = taken_[wanted] ? lowest_ : wanted;
    taken_[uid] = true;
    return uid;
  }

  // Takes up to `count` uids right after `uid`, and returns the last.
  std::uint16_t extend(std::uint16_t uid, std::size_t count) {
    for (; count > 0 && uid < 0xffff && !taken_[uid + 1]; --count) taken_[++uid] = true;
    return uid;
  }

 private:
  std::bitset<65'536> taken_;
  std::uint16_t lowest_ = 0;
};

class DirectoryMaker {
 public:
  explicit DirectoryMaker(Features features) : features_(features) {
    device_uids_.take(0);  // 0 means none
    set_uids_.take(0);
    if (!features.last_uid) counter_uids_.take(0xffff);
  }

  wire::Directory make(Choices& choices) {
    if (features_.devices) {
      directory_.devices = list(choices, 1, 300, [this](Choices& c) {
        return wire::Device{device_uids_.take(c.number<std::uint16_t>()), c.number<std::uint16_t>(),
                            unique(device_names_, any_text(c))};
      });
    }
    if (features_.counter_sets) {
      directory_.counter_sets = list(choices, 1, 300, [this](Choices& c) {
        return wire::CounterSet{set_uids_.take(c.number<std::uint16_t>()),
                                std::max<std::uint16_t>(c.number<std::uint16_t>(), 1),
                                unique(set_names_, identifier(c))};
      });
    }
    directory_.categories = list(choices, 2, 300, [this](Choices& c) { return category(c); });
    return std::move(directory_);
  }

 private:
  using Names = std::set<std::string>;
  using Owner = std::tuple<std::string, std::uint16_t, std::uint16_t>;  // a category, a device and a set

  static std::string unique(Names& names, std::string name) {
    while (!names.insert(name).second) name += std::to_string(names.size());
    return name;
  }

  std::string identifier(Choices& choices) const {
    return text(choices, Alphabet::identifier, features_.odd_strings ? 0 : 1);
  }
  std::string any_text(Choices& choices) const {
    return features_.odd_strings ? text(choices, Alphabet::seven_bit) : text(choices, Alphabet::printable, 1);
  }

  static std::uint16_t none_or_one_of(Choices& choices, const auto& records) {
    const std::size_t index = choices.up_to(records.size());
    return index == 0 ? std::uint16_t{0} : records[index - 1].uid;
  }

  static double multiplier(Choices& choices) {
    using Limits = std::numeric_limits<double>;
    if (!choices.one_in(3)) return choices.pick({1.0, 0.5, -1.0, 0.001, Limits::max(), Limits::denorm_min()});
    const auto any = std::bit_cast<double>(choices.number<std::uint64_t>());
    return std::isfinite(any) && any != 0 ? any : 1;
  }

  wire::Counter counter(Choices& choices, std::map<std::uint16_t, Names>& names) {
    wire::Counter made{.uid = counter_uids_.take(choices.number<std::uint16_t>())};
    made.max_uid = counter_uids_.extend(made.uid, features_.per_core ? choices.edgy(7) : 0);
    made.device = none_or_one_of(choices, directory_.devices);
    made.counter_set = none_or_one_of(choices, directory_.counter_sets);
    made.counter_class = choices.pick({wire::CounterClass::delta, wire::CounterClass::absolute});
    made.interpolation = choices.pick({wire::Interpolation::linear, wire::Interpolation::step});
    made.multiplier = multiplier(choices);
    made.name = features_.shared_names ? unique(names[made.device], choices.one_in(4) ? "a" : any_text(choices))
                                       : unique(names[0], any_text(choices));
    made.description = any_text(choices);
    if (choices.one_in(2)) made.units = identifier(choices);
    return made;
  }

  wire::Category category(Choices& choices) {
    std::map<std::uint16_t, Names> names;  // by device
    wire::Category made{unique(category_names_, identifier(choices)),
                        list(choices, 2, 500, [&](Choices& c) { return counter(c, names); })};
    if (made.counters.empty() && !features_.empty_categories) made.counters.push_back(counter(choices, names));
    for (wire::Counter& one : made.counters) {
      while (!claim_joined_name(made.name, one)) {
        one.counter_set = 0;
        one.name = unique(names[features_.shared_names ? one.device : 0], one.name + 'x');
      }
    }
    return made;
  }

  static std::string part_of_name(std::uint16_t uid, const auto& records) {
    return uid == 0 ? "" : '_' + std::ranges::find(records, uid, [](const auto& one) { return one.uid; })->name;
  }

  // gatord knows a counter by its names, joined, with no white space. The counters of a set share one such name.
  bool claim_joined_name(const std::string& category, const wire::Counter& counter) {
    const bool in_set = counter.counter_set != 0;
    std::string joined = category + part_of_name(counter.device, directory_.devices) +
                         part_of_name(counter.counter_set, directory_.counter_sets) + '_' +
                         (in_set ? "cnt0" : counter.name);
    std::ranges::replace_if(joined, [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }, '_');
    const Owner owner{category, counter.device, counter.counter_set};
    const auto [first, is_new] = joined_names_.emplace(std::move(joined), owner);
    return is_new || (in_set && first->second == owner);
  }

  Features features_;
  wire::Directory directory_;
  Uids device_uids_, set_uids_, counter_uids_;
  std::map<std::string, Owner> joined_names_;
  Names device_names_, set_names_, category_names_;
};

std::uint32_t version_one(Choices& choices) {
  return wire::current_version | static_cast<std::uint32_t>(choices.edgy(wire::current_version - 1));
}

template <class Key>
wire::BasicSelection<Key, std::vector<std::uint16_t>> selection(Choices& choices) {
  if (!choices.chance(7, 8)) return {};
  return {choices.number<Key>(),
          list(choices, 4, 33'000, [](Choices& c) { return c.number<std::uint16_t>(); }, std::identity())};
}

wire::ThreadIdSize thread_id_size(Choices& choices) {
  return choices.pick({wire::ThreadIdSize::four, wire::ThreadIdSize::eight});
}

wire::Message message(Choices& choices, wire::ThreadIdSize size) {
  const auto any = [&] { return choices.number<std::uint64_t>(); };
  switch (choices.up_to(4)) {
    case 0: return wire::Entity{any()};
    case 1: return wire::Label{any(), text(choices, Alphabet::seven_bit)};
    case 2: return wire::EventClass{any(), any()};
    case 3:
      return wire::Event{any(), size == wire::ThreadIdSize::four ? choices.number<std::uint32_t>() : any(), any()};
    default:
      return wire::Relationship{static_cast<wire::RelationshipType>(choices.up_to(3)), any(), any(), any(), any()};
  }
}

}  // namespace

ByteOrder byte_order(Choices& choices) { return choices.pick({ByteOrder::little, ByteOrder::big}); }

wire::Metadata metadata(Choices& choices) {
  wire::Metadata value{version_one(choices),
                       choices.number<std::uint32_t>(),
                       choices.number<std::uint32_t>(),
                       text(choices, Alphabet::seven_bit),
                       text(choices, Alphabet::seven_bit),
                       text(choices, Alphabet::seven_bit),
                       text(choices, Alphabet::seven_bit),
                       // The least that a host accepts.
                       {{wire::PacketType::ack}, {wire::PacketType::directory}}};
  choices.repeat(8, 64, [&] {
    const wire::PacketType type = choices.one_in(8) ? unknown_packet_type(choices) : packet_type(choices);
    const wire::PacketVersion entry{type, version_one(choices)};
    if (!value.lists(type))
      value.packets.insert(choices.one_in(2) ? value.packets.begin() : value.packets.end(), entry);
  });
  // A crowd, from the last family.
  for (auto id = static_cast<std::uint32_t>(choices.size(0, 600)); id > 0; --id) {
    const wire::PacketType type{0xfc000000 | (id << 16)};
    if (!value.lists(type)) value.packets.push_back({type});
  }
  return value;
}

wire::Directory directory(Choices& choices, Features features) { return DirectoryMaker(features).make(choices); }

wire::PeriodicSelection periodic_selection(Choices& choices) { return selection<std::uint32_t>(choices); }
wire::JobSelection job_selection(Choices& choices) { return selection<std::uint64_t>(choices); }

wire::Capture capture(Choices& choices, wire::CaptureKind kind) {
  return {kind, choices.number<std::uint64_t>(),
          kind == wire::CaptureKind::periodic ? 0 : choices.number<std::uint64_t>(),
          list(
              choices, 4, 11'000,
              [](Choices& c) { return wire::Sample{c.number<std::uint16_t>(), c.number<std::uint32_t>()}; },
              &wire::Sample::uid)};
}

wire::TimelineDirectory timeline_directory(Choices& choices) {
  wire::TimelineDirectory value = wire::standard_timeline_directory(thread_id_size(choices));
  std::set<std::uint32_t> ids{0, 1, 2, 3, 4};
  choices.repeat(2, 64, [&] {
    wire::Declaration declaration{choices.number<std::uint32_t>(), text(choices, Alphabet::identifier, 1),
                                  text(choices, Alphabet::printable)};
    while (!ids.insert(declaration.id).second) ++declaration.id;
    choices.repeat(2, 16, [&] {
      if (!declaration.argument_types.empty()) declaration.argument_names += ',';
      declaration.argument_types += choices.pick({'p', 's', 'I', '@', 't', 'i', 'l', 'L'});
      declaration.argument_names += text(choices, Alphabet::identifier, 1);
    });
    value.declarations.push_back(std::move(declaration));
  });
  return value;
}

wire::TimelineMessages timeline_messages(Choices& choices) {
  const wire::ThreadIdSize size = thread_id_size(choices);
  return {size, list(choices, 5, 1000, [size](Choices& c) { return message(c, size); })};
}

wire::Packet packet(Choices& choices, wire::PacketType type, Features features) {
  switch (type) {
    case wire::PacketType::metadata: return metadata(choices);
    case wire::PacketType::directory: return directory(choices, features);
    case wire::PacketType::periodic_selection: return periodic_selection(choices);
    case wire::PacketType::job_selection: return job_selection(choices);
    case wire::PacketType::periodic_capture:
    case wire::PacketType::pre_job_capture:
    case wire::PacketType::post_job_capture: return capture(choices, wire::CaptureKind{wire::word_of(type)});
    case wire::PacketType::timeline_directory: return timeline_directory(choices);
    case wire::PacketType::timeline_messages: return timeline_messages(choices);
    default:
      if (wire::find_kind(type) != nullptr) return wire::RawPacket{type, {}};
      return wire::RawPacket{type, list(choices, 8, 5000, [](Choices& c) { return c.number<std::uint8_t>(); })};
  }
}

wire::PacketType packet_type(Choices& choices) {
  return wire::packet_kinds[choices.up_to(std::size(wire::packet_kinds) - 1)].type;
}

wire::PacketType unknown_packet_type(Choices& choices) {
  std::uint32_t word = std::uint32_t{choices.number<std::uint16_t>()} << 16;
  while (wire::find_kind(wire::PacketType{word}) != nullptr) word += 1 << 16;
  return wire::PacketType{word};
}

}  // namespace pipespec::generate
