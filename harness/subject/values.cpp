// From our model to the C interface's. values_from_c.cpp has the way back.
#include "subject/values.h"

#include <cstring>
#include <functional>

#include "subject/guarded.h"

namespace pipespec::subject {
namespace {

class ToC {
 public:
  // Memory that we write at one address, and that the subject reads at another.
  struct Room {
    void* ours;
    const void* theirs;
  };
  using Allocate = std::function<Room(std::size_t size, std::size_t alignment)>;

  ToC(Allocate allocate, bool copies_text) : allocate_(std::move(allocate)), copies_text_(copies_text) {}

  pipespec_packet convert(const wire::Packet& packet) const {
    pipespec_packet value{};
    value.type = wire::word_of(type_of(packet));
    std::visit([&](const auto& kind) { fill(value, kind); }, packet);
    return value;
  }

 private:
  pipespec_string text(const std::string& chars) const {
    if (!copies_text_) return {chars.c_str(), chars.size()};
    const Room room = allocate_(chars.size() + 1, 1);
    std::memcpy(room.ours, chars.c_str(), chars.size() + 1);
    return {static_cast<const char*>(room.theirs), chars.size()};
  }

  template <class Item>
  auto list(const std::vector<Item>& items) const {
    using Converted = decltype(item(items.front()));
    if (items.empty()) return static_cast<const Converted*>(nullptr);
    const Room room = allocate_(items.size() * sizeof(Converted), alignof(Converted));
    for (auto* next = static_cast<Converted*>(room.ours); const Item& one : items) *next++ = item(one);
    return static_cast<const Converted*>(room.theirs);
  }

  static std::uint16_t item(std::uint16_t uid) { return uid; }
  static pipespec_sample item(wire::Sample sample) { return {sample.uid, sample.value}; }
  static pipespec_packet_version item(wire::PacketVersion entry) { return {wire::word_of(entry.type), entry.version}; }
  pipespec_device item(const wire::Device& device) const { return {device.uid, device.cores, text(device.name)}; }
  pipespec_counter_set item(const wire::CounterSet& set) const { return {set.uid, set.count, text(set.name)}; }
  pipespec_category item(const wire::Category& category) const {
    return {text(category.name), list(category.counters), category.counters.size()};
  }
  pipespec_declaration item(const wire::Declaration& d) const {
    return {d.id, text(d.name), text(d.ui_name), text(d.argument_types), text(d.argument_names)};
  }

  pipespec_counter item(const wire::Counter& counter) const {
    return {counter.uid,
            counter.max_uid,
            counter.device,
            counter.counter_set,
            std::to_underlying(counter.counter_class),
            std::to_underlying(counter.interpolation),
            counter.multiplier,
            text(counter.name),
            text(counter.description),
            counter.units ? text(*counter.units) : pipespec_string{}};
  }

  pipespec_message item(const wire::Message& message) const {
    using C = pipespec_message;
    return std::visit(
        Overloaded{
            [this](const wire::Label& m) { return C{.id = PIPESPEC_LABEL, .guid = m.guid, .text = text(m.text)}; },
            [](const wire::Entity& m) { return C{.id = PIPESPEC_ENTITY, .guid = m.guid}; },
            [](const wire::EventClass& m) {
              return C{.id = PIPESPEC_EVENT_CLASS, .guid = m.guid, .name_guid = m.name.value_or(0)};
            },
            [](const wire::Relationship& m) {
              return C{.id = PIPESPEC_RELATIONSHIP,
                       .guid = m.guid,
                       .relationship_type = std::to_underlying(m.type),
                       .head = m.head,
                       .tail = m.tail,
                       .attribute = m.attribute};
            },
            [](const wire::Event& m) {
              return C{.id = PIPESPEC_EVENT, .guid = m.guid, .timestamp = m.timestamp, .thread = m.thread};
            },
            [](const wire::OtherMessage& m) { return C{.id = m.id}; },
        },
        message);
  }

  static void fill(pipespec_packet&, const wire::RawPacket&) {}
  void fill(pipespec_packet& value, const wire::Metadata& m) const {
    const pipespec_packet_version* packets = list(m.packets);
    value.as.metadata = {m.version,
                         m.max_data_length,
                         m.pid,
                         text(m.info),
                         text(m.hardware_version),
                         text(m.software_version),
                         text(m.process_name),
                         packets,
                         m.packets.size()};
  }
  void fill(pipespec_packet& value, const wire::Directory& d) const {
    value.as.directory = {list(d.devices),       d.devices.size(),   list(d.counter_sets),
                          d.counter_sets.size(), list(d.categories), d.categories.size()};
  }
  template <class Key>
  void fill(pipespec_packet& value, const wire::BasicSelection<Key, std::vector<std::uint16_t>>& s) const {
    value.as.selection = {!s.key, s.key.value_or(0), list(s.uids), s.uids.size()};
  }
  void fill(pipespec_packet& value, const wire::Capture& c) const {
    value.as.capture = {c.timestamp, c.object_id, list(c.samples), c.samples.size()};
  }
  void fill(pipespec_packet& value, const wire::TimelineDirectory& d) const {
    value.as.timeline_directory = {d.stream_version, d.pointer_size, std::to_underlying(d.thread_id_size),
                                   list(d.declarations), d.declarations.size()};
  }
  void fill(pipespec_packet& value, const wire::TimelineMessages& m) const {
    value.as.timeline_messages = {std::to_underlying(m.thread_id_size), list(m.messages), m.messages.size()};
  }

  Allocate allocate_;
  bool copies_text_;
};

}  // namespace

wire::PacketType type_of(const wire::Packet& packet) {
  using enum wire::PacketType;
  return std::visit(Overloaded{
                        [](const wire::Metadata&) { return metadata; },
                        [](const wire::Directory&) { return directory; },
                        [](const wire::Capture& capture) { return wire::type_of(capture.kind); },
                        [](const wire::TimelineDirectory&) { return timeline_directory; },
                        [](const wire::TimelineMessages&) { return timeline_messages; },
                        [](const auto& other) { return wire::PacketType{other.type}; },
                    },
                    packet);
}

CPacket::CPacket(const wire::Packet& packet) {
  const auto allocate = [this](std::size_t size, std::size_t) {
    void* list = lists_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(size)).get();
    return ToC::Room{list, list};
  };
  value_ = ToC(allocate, false).convert(packet);
}

ConstantPacket constant_packet(const wire::Packet& packet) {
  // No item grows more on its way to C than a message of one word, and pages that are not used cost nothing.
  const std::size_t most = (sizeof(pipespec_message) / 4 * wire::encoded_size(packet)) + (2 * sizeof(pipespec_packet));
  const InputWindow window = input_window(most, Guard::after);
  std::size_t used = 0;  // from the window's end, which is a page's
  const auto allocate = [&](std::size_t size, std::size_t alignment) {
    used = (used + size + alignment - 1) / alignment * alignment;
    return ToC::Room{window.ours.last(used).data(), window.theirs.last(used).data()};
  };
  const pipespec_packet value = ToC(allocate, true).convert(packet);
  const ToC::Room room = allocate(sizeof(value), alignof(pipespec_packet));
  std::memcpy(room.ours, &value, sizeof(value));
  return {static_cast<const pipespec_packet*>(room.theirs), window.ours.last(used)};
}

}  // namespace pipespec::subject
