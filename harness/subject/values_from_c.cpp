// From the C interface's values to our model, with no trust in a subject's.
#include <fmt/format.h>

#include <set>
#include <sstream>
#include <stdexcept>

#include "generate/edges.h"
#include "subject/values.h"
#include "subject/witness.h"

namespace pipespec::subject {
namespace {

// Every member goes through get() or list(), under the name that `unread_fields` has for it.
class FromC {
 public:
  struct Limits {
    std::size_t size = SIZE_MAX;   // of one string or list
    std::size_t total = SIZE_MAX;  // in bytes
  };

  FromC(const UnreadFields& unread, Limits limits, std::set<std::string_view>* names = nullptr)
      : unread_(unread), limits_(limits), names_(names) {}

  // Throws Uncopied.
  wire::Packet convert(const pipespec_packet& value) {
    using enum wire::PacketType;
    switch (wire::PacketType{value.type}) {
      case metadata: return item(value.as.metadata);
      case directory: return item(value.as.directory);
      case periodic_selection: return selection<std::uint32_t>(value.as.selection);
      case job_selection: return selection<std::uint64_t>(value.as.selection);
      case periodic_capture:
      case pre_job_capture:
      case post_job_capture: return capture(wire::CaptureKind{value.type}, value.as.capture);
      case timeline_directory: return item(value.as.timeline_directory);
      case timeline_messages: return item(value.as.timeline_messages);
      default: return wire::RawPacket{wire::PacketType{value.type}, {}};
    }
  }

 private:
  bool is_from_subject() const { return limits_.size != SIZE_MAX; }
  void note(const char* name) const {
    if (witness != nullptr && is_from_subject()) witness->field = name;
  }

  bool is_read(std::string_view name) const {
    if (names_ != nullptr) names_->insert(name);
    return !unread_.has(name);
  }

  template <class Number>
  Number get(const char* name, const Number& number) const {
    return is_read(name) ? number : Number{};
  }

  template <class Item>
  std::span<const Item> enter(const char* name, const Item* items, std::size_t count) {
    if (!is_read(name) || count == 0) return {};
    if (count > limits_.size)
      throw Uncopied{fmt::format("{} has the size {}, which the body cannot hold", name, count)};
    if (items == nullptr) throw Uncopied{fmt::format("{} is null, with the size {}", name, count)};
    if (count > limits_.total / sizeof(Item)) throw Uncopied{};
    limits_.total -= count * sizeof(Item);
    note(name);
    return {items, count};
  }

  std::string get(const char* name, const pipespec_string& text) {
    const std::span<const char> chars = enter(name, text.chars, text.size);
    return {chars.begin(), chars.end()};
  }

  template <class Item>
  auto list(const char* name, const Item* items, std::size_t count) {
    const std::span<const Item> all = enter(name, items, count);
    std::vector<decltype(item(*items))> converted;
    converted.reserve(all.size());
    for (const Item& one : all) {
      note(name);
      converted.push_back(item(Item(one)));
    }
    return converted;
  }

  static std::uint16_t item(std::uint16_t uid) { return uid; }
  wire::Sample item(const pipespec_sample& s) const { return {get("sample.uid", s.uid), get("sample.value", s.value)}; }
  wire::PacketVersion item(const pipespec_packet_version& entry) const {
    return {wire::PacketType{get("packet_version.type", entry.type)}, get("packet_version.version", entry.version)};
  }
  wire::Device item(const pipespec_device& d) {
    return {get("device.uid", d.uid), get("device.cores", d.cores), get("device.name", d.name)};
  }
  wire::CounterSet item(const pipespec_counter_set& s) {
    return {get("counter_set.uid", s.uid), get("counter_set.count", s.count), get("counter_set.name", s.name)};
  }
  wire::Category item(const pipespec_category& c) {
    return {get("category.name", c.name), list("category.counters", c.counters, c.counter_count)};
  }

  wire::Counter item(const pipespec_counter& c) {
    const bool has_units = is_read("counter.units") && c.units.chars != nullptr;
    return {get("counter.uid", c.uid),
            get("counter.max_uid", c.max_uid),
            get("counter.device", c.device),
            get("counter.counter_set", c.counter_set),
            wire::CounterClass{get("counter.counter_class", c.counter_class)},
            wire::Interpolation{get("counter.interpolation", c.interpolation)},
            get("counter.multiplier", c.multiplier),
            get("counter.name", c.name),
            get("counter.description", c.description),
            has_units ? std::optional(get("counter.units", c.units)) : std::nullopt};
  }

  wire::Declaration item(const pipespec_declaration& d) {
    return {get("declaration.id", d.id), get("declaration.name", d.name), get("declaration.ui_name", d.ui_name),
            get("declaration.argument_types", d.argument_types), get("declaration.argument_names", d.argument_names)};
  }

  wire::Message item(const pipespec_message& m) {
    const wire::Guid guid = get("message.guid", m.guid);
    switch (m.id) {
      case PIPESPEC_LABEL: return wire::Label{guid, get("message.text", m.text)};
      case PIPESPEC_ENTITY: return wire::Entity{guid};
      case PIPESPEC_EVENT_CLASS: return wire::EventClass{guid, get("message.name_guid", m.name_guid)};
      case PIPESPEC_RELATIONSHIP:
        return wire::Relationship{wire::RelationshipType{get("message.relationship_type", m.relationship_type)}, guid,
                                  get("message.head", m.head), get("message.tail", m.tail),
                                  get("message.attribute", m.attribute)};
      case PIPESPEC_EVENT:
        return wire::Event{get("message.timestamp", m.timestamp), get("message.thread", m.thread), guid};
      default: return wire::OtherMessage{m.id, {}};
    }
  }

  wire::Metadata item(const pipespec_metadata& m) {
    return {get("metadata.version", m.version),
            get("metadata.max_data_length", m.max_data_length),
            get("metadata.pid", m.pid),
            get("metadata.info", m.info),
            get("metadata.hardware_version", m.hardware_version),
            get("metadata.software_version", m.software_version),
            get("metadata.process_name", m.process_name),
            list("metadata.packets", m.packets, m.packet_count)};
  }

  wire::Directory item(const pipespec_directory& d) {
    return {list("directory.devices", d.devices, d.device_count),
            list("directory.counter_sets", d.counter_sets, d.counter_set_count),
            list("directory.categories", d.categories, d.category_count)};
  }

  template <class Key>
  wire::BasicSelection<Key, std::vector<std::uint16_t>> selection(const pipespec_selection& s) {
    if (get("selection.empty", s.empty)) return {};
    const std::uint64_t key = get("selection.key", s.key);
    if (key > std::numeric_limits<Key>::max() && is_from_subject())
      throw Uncopied{fmt::format("selection.key is {}, which a period cannot be", key)};
    return {static_cast<Key>(key), list("selection.uids", s.uids, s.uid_count)};
  }

  wire::Capture capture(wire::CaptureKind kind, const pipespec_capture& c) {
    return {kind, get("capture.timestamp", c.timestamp),
            kind == wire::CaptureKind::periodic ? 0 : get("capture.object_id", c.object_id),
            list("capture.samples", c.samples, c.sample_count)};
  }

  wire::TimelineDirectory item(const pipespec_timeline_directory& d) {
    return {get("timeline_directory.stream_version", d.stream_version),
            get("timeline_directory.pointer_size", d.pointer_size),
            wire::ThreadIdSize{get("timeline_directory.thread_id_size", d.thread_id_size)},
            list("timeline_directory.declarations", d.declarations, d.declaration_count)};
  }

  wire::TimelineMessages item(const pipespec_timeline_messages& m) {
    return {wire::ThreadIdSize{get("timeline_messages.thread_id_size", m.thread_id_size)},
            list("timeline_messages.messages", m.messages, m.message_count)};
  }

  const UnreadFields& unread_;
  Limits limits_;
  std::set<std::string_view>* names_;  // gathers those that it meets
};

}  // namespace

UnreadFields::UnreadFields(std::string_view names) {
  std::istringstream words{std::string(names)};
  std::set<std::string_view> known;
  for (const wire::PacketKind& kind : wire::packet_kinds) {
    const wire::Packet specimen = generate::specimen(kind.type);
    FromC(*this, {}, &known).convert(*CPacket(specimen).get());
  }
  for (std::string name; words >> name; names_.push_back(name)) {
    if (!known.contains(name)) {
      throw std::runtime_error(fmt::format(
          "the subject's unread_fields has {:?}, which is not a member such as \"metadata.max_data_length\"", name));
    }
  }
}

wire::Packet UnreadFields::without_them(const wire::Packet& packet) const {
  return FromC(*this, {}).convert(*CPacket(packet).get());
}

wire::Packet from_c(const pipespec_packet& value) { return FromC({}, {}).convert(value); }

std::expected<wire::Packet, Uncopied> from_subject(const pipespec_packet& value, std::size_t body_size,
                                                   const UnreadFields& unread) try {
  // A list may have more entries than the body has bytes: a decoder may make a counter of each uid.
  constexpr std::size_t uids = 0x10000;
  return FromC(unread, {body_size + uids, wire::max_directory_text}).convert(value);
} catch (const Uncopied& why) {
  return std::unexpected(why);
}

}  // namespace pipespec::subject
