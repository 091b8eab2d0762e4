#include "subject/compare.h"

#include <fmt/format.h>

#include "subject/values.h"

namespace pipespec::subject {
namespace {

template <class Item, class Key>
void sort_by(std::vector<Item>& items, Key key) {
  std::ranges::stable_sort(items, {}, key);
}

template <class Item, class... Key>
void drop_repeats(std::vector<Item>& items, Key... key) {
  items.erase(std::ranges::unique(items, {}, key...).begin(), items.end());
}

void normalise(wire::Metadata& metadata) {
  for (wire::PacketVersion& entry : metadata.packets)
    entry.type = wire::PacketType{wire::word_of(entry.type) & 0xffff0000};
  sort_by(metadata.packets, &wire::PacketVersion::type);
}

void normalise(wire::Directory& directory) {
  sort_by(directory.devices, &wire::Device::uid);
  sort_by(directory.counter_sets, &wire::CounterSet::uid);
  sort_by(directory.categories, &wire::Category::name);
  for (wire::Category& category : directory.categories) {
    sort_by(category.counters, &wire::Counter::uid);
    drop_repeats(category.counters);  // the 2019 layouts have a record for each core
    for (wire::Counter& counter : category.counters) counter.units = counter.units.value_or("");
  }
}

template <class Key>
void normalise(wire::BasicSelection<Key, std::vector<std::uint16_t>>& selection) {
  std::ranges::sort(selection.uids);
  drop_repeats(selection.uids);
  selection.key = selection.key.value_or(0);
}

void normalise(wire::Capture& capture) {
  sort_by(capture.samples, &wire::Sample::uid);
  drop_repeats(capture.samples, &wire::Sample::uid);
}

void normalise(wire::TimelineDirectory& directory) { sort_by(directory.declarations, &wire::Declaration::id); }
void normalise(wire::TimelineMessages&) {}
void normalise(wire::RawPacket&) {}

wire::Packet normalised(wire::Packet packet) {
  std::visit([](auto& kind) { normalise(kind); }, packet);
  return packet;
}

// A packet as a flat list of named fields. The length of each list comes before its entries.
class Fields {
 public:
  struct Field {
    std::string record;  // empty for the packet's own fields
    std::string_view name;
    std::string value;
    bool operator==(const Field&) const = default;
  };

  explicit Fields(const wire::Packet& packet, std::size_t most = SIZE_MAX) : most_(most) {
    std::visit([this](const auto& kind) { add_all(kind); }, packet);
  }
  const std::vector<Field>& all() const { return fields_; }

 private:
  template <class Value>
  static std::string show(const Value& value) {
    if constexpr (std::is_same_v<Value, std::string>) {
      const std::string_view text = value;
      if (text.size() <= 40) return fmt::format("{:?}", text);
      return fmt::format("{:?}... ({} characters, hash {:08x})", text.substr(0, 20), text.size(),
                         static_cast<std::uint32_t>(std::hash<std::string_view>()(text)));
    } else if constexpr (std::is_enum_v<Value>) {
      return fmt::to_string(std::to_underlying(value));
    } else {
      return fmt::to_string(value);
    }
  }
  template <class Value>
  static std::string show(const std::optional<Value>& value) {
    return value ? show(*value) : "none";
  }

  void add() {}
  void add(std::string_view name, const auto& value, const auto&... rest) {
    fields_.push_back({record_, name, show(value)});
    add(rest...);
  }

  void add_list(std::string_view count_name, std::string_view item_name, const auto& items) {
    add(count_name, items.size());
    const std::string owner = record_;
    for (std::size_t index = 0; index < items.size() && fields_.size() <= most_; ++index) {
      record_ = fmt::format("{}{}{} {}", owner, owner.empty() ? "" : "'s ", item_name, index);
      add_all(items[index]);
    }
    record_ = owner;
  }

  void add_all(const wire::RawPacket& packet) {
    add("type", wire::name_of(packet.type), "body size", packet.body.size(), "body", hex(packet.body));
  }
  void add_all(const wire::PacketVersion& entry) { add("type word", entry.type, "version", entry.version); }
  void add_all(const wire::Metadata& m) {
    add("version", m.version, "max data length", m.max_data_length, "pid", m.pid, "info", m.info, "hardware version",
        m.hardware_version, "software version", m.software_version, "process name", m.process_name);
    add_list("entry count", "table entry", m.packets);
  }
  void add_all(const wire::Device& device) { add("uid", device.uid, "cores", device.cores, "name", device.name); }
  void add_all(const wire::CounterSet& set) { add("uid", set.uid, "count", set.count, "name", set.name); }
  void add_all(const wire::Counter& c) {
    add("uid", c.uid, "max uid", c.max_uid, "device", c.device, "counter set", c.counter_set, "class", c.counter_class,
        "interpolation", c.interpolation, "multiplier", c.multiplier, "name", c.name, "description", c.description,
        "units", c.units);
  }
  void add_all(const wire::Category& category) {
    add("name", category.name);
    add_list("counter count", "counter", category.counters);
  }
  void add_all(const wire::Directory& directory) {
    add_list("device count", "device", directory.devices);
    add_list("counter set count", "counter set", directory.counter_sets);
    add_list("category count", "category", directory.categories);
  }
  void add_all(std::uint16_t uid) { add("uid", uid); }
  template <class Key>
  void add_all(const wire::BasicSelection<Key, std::vector<std::uint16_t>>& selection) {
    add(selection.type == wire::PacketType::periodic_selection ? "period" : "object id", selection.key);
    add_list("uid count", "entry", selection.uids);
  }
  void add_all(const wire::Sample& sample) { add("uid", sample.uid, "value", sample.value); }
  void add_all(const wire::Capture& capture) {
    add("timestamp", capture.timestamp);
    if (capture.kind != wire::CaptureKind::periodic) add("object id", capture.object_id);
    add_list("sample count", "sample", capture.samples);
  }
  void add_all(const wire::Declaration& d) {
    add("id", d.id, "name", d.name, "UI name", d.ui_name, "argument types", d.argument_types, "argument names",
        d.argument_names);
  }
  void add_all(const wire::TimelineDirectory& d) {
    add("stream version", d.stream_version, "pointer size", d.pointer_size, "thread id size", d.thread_id_size);
    add_list("declaration count", "declaration", d.declarations);
  }
  void add_all(const wire::Message& message) {
    std::visit(Overloaded{
                   [this](const wire::Label& m) { add("kind", "label", "GUID", m.guid, "text", m.text); },
                   [this](const wire::Entity& m) { add("kind", "entity", "GUID", m.guid); },
                   [this](const wire::EventClass& m) { add("kind", "event class", "GUID", m.guid, "name", m.name); },
                   [this](const wire::Relationship& m) {
                     add("kind", "relationship", "type", m.type, "GUID", m.guid, "head", m.head, "tail", m.tail,
                         "attribute", m.attribute);
                   },
                   [this](const wire::Event& m) {
                     add("kind", "event", "timestamp", m.timestamp, "thread", m.thread, "GUID", m.guid);
                   },
                   [this](const wire::OtherMessage& m) { add("kind", m.id); },
               },
               message);
  }
  void add_all(const wire::TimelineMessages& packet) {
    add("thread id size", packet.thread_id_size);
    add_list("message count", "message", packet.messages);
  }

  std::size_t most_;  // past this many fields, lists are cut short
  std::string record_;
  std::vector<Field> fields_;
};

}  // namespace

std::optional<std::string> difference(const wire::Packet& got, const wire::Packet& wanted) {
  if (got == wanted) return std::nullopt;
  if (type_of(got) != type_of(wanted)) {
    return fmt::format("the type word is {:#010x}, not {:#010x}", wire::word_of(type_of(got)),
                       wire::word_of(type_of(wanted)));
  }
  const wire::Packet normal_got = normalised(got);
  const wire::Packet normal_wanted = normalised(wanted);
  if (normal_got == normal_wanted) return std::nullopt;
  const Fields got_fields(normal_got);
  const Fields wanted_fields(normal_wanted);
  const auto [is, should_be] = std::ranges::mismatch(got_fields.all(), wanted_fields.all());
  if (is == got_fields.all().end() || should_be == wanted_fields.all().end()) return "the values differ";
  return fmt::format("{} {} is {}, not {}", is->record.empty() ? "the" : is->record + "'s", is->name, is->value,
                     should_be->value);
}

std::string summary(const wire::Packet& packet) {
  constexpr std::size_t most_fields = 24;
  const Fields fields(packet, most_fields);
  std::string text;
  std::string_view record;
  for (const Fields::Field& field : std::span(fields.all()).first(std::min(fields.all().size(), most_fields))) {
    const bool starts_record = field.record != record;
    if (starts_record && !record.empty()) text += '}';
    if (!text.empty()) text += ", ";
    record = field.record;
    if (starts_record && !record.empty()) text += field.record + " {";
    text += fmt::format("{} {}", field.name, field.value);
  }
  return text + (record.empty() ? "" : "}") + (fields.all().size() > most_fields ? ", ..." : "");
}

std::string hex(Bytes bytes) {
  constexpr std::size_t most_bytes = 128;
  std::string text;
  for (std::size_t at = 0; at < std::min(bytes.size(), most_bytes); ++at)
    text += fmt::format("{}{:02x}", at != 0 && at % 4 == 0 ? " " : "", bytes[at]);
  return bytes.size() > most_bytes ? text + " ..." : text;
}

}  // namespace pipespec::subject
