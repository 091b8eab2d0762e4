#include "wire/timeline_schema.h"

namespace pipespec::wire {

MessageShape shape_of(std::string_view name, std::string_view argument_types) {
  static constexpr struct {
    std::string_view name;
    std::string_view argument_types;
    MessageShape shape;
  } known[] = {
      {"declareLabel", "ps", MessageShape::label},
      {"declareEntity", "p", MessageShape::entity},
      {"declareEventClass", "pp", MessageShape::event_class},
      {"declareEventClass", "p", MessageShape::old_event_class},
      {"declareRelationship", "Ipppp", MessageShape::relationship},
      {"declareRelationship", "Ippp", MessageShape::old_relationship},
      {"declareEvent", "@tp", MessageShape::event},
  };
  for (const auto& entry : known) {
    if (entry.name == name && entry.argument_types == argument_types) return entry.shape;
  }
  return MessageShape::other;
}

TimelineSchema::TimelineSchema(const TimelineDirectory& directory) : thread_id_size_(directory.thread_id_size) {
  for (const Declaration& declared : directory.declarations) {
    entries_.push_back({declared.id, shape_of(declared.name, declared.argument_types), declared.argument_types});
  }
  std::ranges::stable_sort(entries_, {}, &Entry::id);
  entries_.erase(std::ranges::unique(entries_, {}, &Entry::id).begin(), entries_.end());
}

const TimelineSchema& TimelineSchema::standard(ThreadIdSize size) {
  static const TimelineSchema four(standard_timeline_directory(ThreadIdSize::four));
  static const TimelineSchema eight(standard_timeline_directory(ThreadIdSize::eight));
  return size == ThreadIdSize::four ? four : eight;
}

std::expected<Bytes, std::uint8_t> TimelineSchema::other_arguments(const Reader& reader, std::uint64_t at,
                                                                   std::string_view types) const {
  std::uint64_t end = at;
  for (const std::uint8_t type : as_bytes(types)) {
    switch (type) {
      case 'i':
      case 'I': end += 4; break;
      case 'l':
      case 'L':
      case 'p':
      case '@': end += 8; break;
      case 't': end += static_cast<std::size_t>(thread_id_size_); break;
      case 's': {
        const auto length = reader.record<4>(end);
        end += 4 + (length ? round_up_to_word(length->u32<0>()) : 0);
        break;
      }
      // Arm NN permits 'F', but nothing says how wide it is.
      default: return std::unexpected(type != 0 ? type : std::uint8_t{'?'});
    }
    if (end > reader.size()) break;
  }
  const auto arguments = reader.bytes(at, end - at);
  if (!arguments) return std::unexpected(std::uint8_t{0});
  return *arguments;
}

Decoded<TimelineMessages> decode_timeline_messages(Bytes body, ByteOrder order, const TimelineSchema& schema) {
  TimelineMessages packet{schema.thread_id_size(), {}};
  auto& messages = packet.messages;
  const auto visited = schema.visit(
      body, order,
      Overloaded{
          [&](const LabelView& label, std::uint32_t) {
            messages.emplace_back(Label{label.guid, std::string(label.text.chars)});
          },
          [&](const OtherMessageView& other, std::uint32_t) {
            messages.emplace_back(OtherMessage{other.id, {other.arguments.begin(), other.arguments.end()}});
          },
          [&](const auto& plain, std::uint32_t) { messages.emplace_back(plain); },
      });
  if (!visited) return std::unexpected(visited.error());
  return packet;
}

}  // namespace pipespec::wire
