// Timeline messages (1/0/1) as values, and their encoder. wire/timeline_schema.h decodes them.
#pragma once

#include <string>
#include <variant>

#include "wire/timeline_directory.h"

namespace pipespec::wire {

using Guid = std::uint64_t;

template <class String>
struct BasicLabel {
  Guid guid = 0;
  String text;
  bool operator==(const BasicLabel&) const = default;
};
using Label = BasicLabel<std::string>;

struct Entity {
  Guid guid = 0;
  bool operator==(const Entity&) const = default;
};

struct EventClass {
  Guid guid = 0;
  std::optional<Guid> name;  // a label; empty only when decoded from the declarations before 20.08
  bool operator==(const EventClass&) const = default;
};

// A value outside this list can be on the wire; the rules judge it.
enum class RelationshipType : std::uint32_t { retention = 0, execution = 1, data = 2, label = 3 };

struct Relationship {
  RelationshipType type = RelationshipType::retention;
  Guid guid = 0;
  Guid head = 0;
  Guid tail = 0;
  Guid attribute = 0;  // 0: none
  bool operator==(const Relationship&) const = default;
};

struct Event {
  std::uint64_t timestamp = 0;
  std::uint64_t thread = 0;
  Guid guid = 0;
  bool operator==(const Event&) const = default;
};

// A message that the stream declares, but that is not one of the five above.
template <class Data>
struct BasicOtherMessage {
  std::uint32_t id = 0;
  Data arguments;
  bool operator==(const BasicOtherMessage&) const = default;
};
using OtherMessage = BasicOtherMessage<ByteVector>;

using Message = std::variant<Label, Entity, EventClass, Relationship, Event, OtherMessage>;

// Packs messages into one packet, as standard_timeline_directory() declares them.
class TimelineWriter {
 public:
  TimelineWriter(MutableBytes out, ByteOrder order, ThreadIdSize thread_id_size)
      : out_(out),
        order_(order),
        thread_id_size_(thread_id_size),
        body_(out.subspan(std::min(header_size, out.size())), order) {}

  template <class String>
  static std::size_t size_of(const BasicLabel<String>& label, ThreadIdSize) {
    return 12 + string_size(label.text);
  }
  static std::size_t size_of(const Entity&, ThreadIdSize) { return 12; }
  static std::size_t size_of(const EventClass&, ThreadIdSize) { return 20; }
  static std::size_t size_of(const Relationship&, ThreadIdSize) { return 40; }
  static std::size_t size_of(const Event&, ThreadIdSize size) { return 20 + static_cast<std::size_t>(size); }
  static std::size_t size_of(const OtherMessage& other, ThreadIdSize) { return 4 + other.arguments.size(); }
  static std::size_t size_of(const Message& message, ThreadIdSize size) {
    return std::visit([size](const auto& one) { return size_of(one, size); }, message);
  }

  // Takes any one kind of message, a BasicLabel<std::string_view> too. False, with nothing written, if it does not fit.
  template <class OneKind>
  [[nodiscard]] bool add(const OneKind& message) {
    if (size_of(message, thread_id_size_) > body_.room()) [[unlikely]]
      return false;
    Writer writer = body_;  // a local that byte stores cannot alias, so it stays in registers
    write(writer, message);
    body_ = writer;
    return true;
  }
  [[nodiscard]] bool add(const Message& message) {
    // Processors predict a few tests for the commonest kinds far better than std::visit's jump through a table.
    if (const auto* link = std::get_if<Relationship>(&message)) [[likely]]
      return add(*link);
    if (const auto* event = std::get_if<Event>(&message)) [[likely]]
      return add(*event);
    if (const auto* entity = std::get_if<Entity>(&message)) [[likely]]
      return add(*entity);
    return std::visit([this](const auto& one) { return add(one); }, message);
  }

  // Writes the header in front of the messages added so far.
  Encoded finish() const {
    const std::size_t size = std::max(out_.size() - body_.room(), header_size);
    return write_packet(PacketType::timeline_messages, size, order_, out_,
                        [](Writer& body) { body.split(body.room()); });
  }

 private:
  template <class String>
  static void write(Writer& writer, const BasicLabel<String>& label) {
    writer.u32(0);
    writer.u64(label.guid);
    writer.string(label.text);
  }
  static void write(Writer& writer, Entity entity) {
    writer.u32(1);
    writer.u64(entity.guid);
  }
  static void write(Writer& writer, EventClass event_class) {
    writer.u32(2);
    writer.u64(event_class.guid);
    writer.u64(event_class.name.value_or(0));
  }
  static void write(Writer& writer, const Relationship& link) {
    writer.u32(3);
    writer.u32(static_cast<std::uint32_t>(link.type));
    writer.u64(link.guid);
    writer.u64(link.head);
    writer.u64(link.tail);
    writer.u64(link.attribute);
  }
  void write(Writer& writer, const Event& event) const {
    writer.u32(4);
    writer.u64(event.timestamp);
    thread_id_size_ == ThreadIdSize::four ? writer.u32(event.thread) : writer.u64(event.thread);
    writer.u64(event.guid);
  }
  static void write(Writer& writer, const OtherMessage& other) {
    writer.u32(other.id);
    writer.bytes(other.arguments);
  }

  MutableBytes out_;
  ByteOrder order_;
  ThreadIdSize thread_id_size_;
  Writer body_;
};

struct TimelineMessages {
  ThreadIdSize thread_id_size = ThreadIdSize::eight;
  std::vector<Message> messages;
  bool operator==(const TimelineMessages&) const = default;
};

inline std::size_t encoded_size(const TimelineMessages& packet) {
  std::size_t size = header_size;
  const auto size_of = [&](const auto& message) { return TimelineWriter::size_of(message, packet.thread_id_size); };
  // In Message's order, with 0 where the size varies. A look-up needs no branch for each kind.
  const std::size_t fixed[] = {0, size_of(Entity{}), size_of(EventClass{}), size_of(Relationship{}), size_of(Event{}),
                               0};
  static_assert(std::size(fixed) == std::variant_size_v<Message>);
  for (const Message& message : packet.messages) {
    size += fixed[message.index()];
    if (fixed[message.index()] == 0) [[unlikely]]
      size += size_of(message);
  }
  return size;
}

// Unlike the other encoders, this may have written inside `out` when it reports no room.
[[gnu::flatten]] inline Encoded encode(const TimelineMessages& packet, ByteOrder order, MutableBytes out) {
  return with_fixed_order(order, [&](ByteOrder fixed_order) -> Encoded {
    TimelineWriter writer(out, fixed_order, packet.thread_id_size);
    for (const Message& message : packet.messages) {
      if (!writer.add(message)) [[unlikely]]
        return std::unexpected(EncodeError::no_room);
    }
    return writer.finish();
  });
}

}  // namespace pipespec::wire
