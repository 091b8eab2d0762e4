// Decodes timeline messages (1/0/1) as the stream's own timeline directory declares them.
#pragma once

#include "wire/timeline_message.h"

namespace pipespec::wire {

using LabelView = BasicLabel<Text>;
using OtherMessageView = BasicOtherMessage<Bytes>;

// What a declaration's name and argument types make of its messages. The old ones are from before 20.08.
enum class MessageShape : std::uint8_t {
  label,
  entity,
  event_class,
  relationship,
  event,
  old_event_class,
  old_relationship,
  other,
};

MessageShape shape_of(std::string_view name, std::string_view argument_types);

// Built once for each timeline directory. Decoding with it does not allocate.
class TimelineSchema {
 public:
  // Of standard_timeline_directory().
  static const TimelineSchema& standard(ThreadIdSize size);

  explicit TimelineSchema(const TimelineDirectory& directory = standard_timeline_directory(ThreadIdSize::eight));

  ThreadIdSize thread_id_size() const { return thread_id_size_; }

  // Calls `visitor(message, at)` with each LabelView, Entity, EventClass, Relationship, Event or OtherMessageView and
  // where it starts in the body. Stops at the first that cannot be read.
  template <class Visitor>
  Decoded<void> visit(Bytes body, ByteOrder order, Visitor&& visitor) const {
    const Reader reader(body, order);
    std::uint64_t next = 0;
    for (std::uint32_t index = 0; next < body.size(); ++index) {
      const auto at = static_cast<std::uint32_t>(next);
      const auto fail = [&](Problem problem, std::string_view field, std::uint64_t value, std::uint32_t length = 0) {
        return std::unexpected(DecodeError{problem, at, field, value, length, index, "message"});
      };
      const auto id = reader.record<4>(at);
      if (!id) return fail(Problem::too_short, "id", body.size());
      const Entry* entry = find(id->u32<0>());
      if (entry == nullptr) return fail(Problem::undeclared_message, "id", id->u32<0>());

      const auto fixed = [&]<std::size_t Size>(auto make) {
        const auto record = reader.record<Size>(at);
        if (record) visitor(make(*record), at);
        next += Size;
        return record.has_value();
      };
      bool whole = false;
      switch (entry->shape) {
        case MessageShape::entity:
          whole = fixed.template operator()<12>([](Record<12> r) { return Entity{r.u64<4>()}; });
          break;
        case MessageShape::event_class:
          whole = fixed.template operator()<20>([](Record<20> r) { return EventClass{r.u64<4>(), r.u64<12>()}; });
          break;
        case MessageShape::old_event_class:
          whole = fixed.template operator()<12>([](Record<12> r) { return EventClass{r.u64<4>(), std::nullopt}; });
          break;
        case MessageShape::relationship:
          whole = fixed.template operator()<40>([](Record<40> r) { return relationship_in(r, r.u64<32>()); });
          break;
        case MessageShape::old_relationship:
          whole = fixed.template operator()<32>([](Record<32> r) { return relationship_in(r, 0); });
          break;
        case MessageShape::event:
          whole = thread_id_size_ == ThreadIdSize::four ? fixed.template operator()<24>([](Record<24> r) {
            return Event{r.u64<4>(), r.u32<12>(), r.u64<16>()};
          })
                                                        : fixed.template operator()<28>([](Record<28> r) {
                                                            return Event{r.u64<4>(), r.u64<12>(), r.u64<20>()};
                                                          });
          break;
        case MessageShape::label: {
          const auto record = reader.record<16>(at);
          if (!record) break;
          const auto stored = reader.bytes(next + 16, record->u32<12>());
          if (!stored) return fail(Problem::length_out_of_bounds, "label", 0, record->u32<12>());
          const LabelView label{record->u64<4>(), make_text(*stored, next + 12)};
          visitor(label, at);
          next = padded_end_of(label.text);
          whole = true;
          break;
        }
        case MessageShape::other: {
          const auto arguments = other_arguments(reader, next + 4, entry->argument_types);
          if (!arguments && arguments.error() != 0)
            return fail(Problem::unknown_argument, "arguments", arguments.error());
          if (!arguments) break;
          visitor(OtherMessageView{entry->id, *arguments}, at);
          next += 4 + arguments->size();
          whole = true;
          break;
        }
      }
      if (!whole) return fail(Problem::too_short, "arguments", body.size());
    }
    return {};
  }

 private:
  struct Entry {
    std::uint32_t id;
    MessageShape shape;
    std::string argument_types;
  };

  template <std::size_t Size>
  static Relationship relationship_in(Record<Size> r, Guid attribute) {
    return {RelationshipType{r.template u32<4>()}, r.template u64<8>(), r.template u64<16>(), r.template u64<24>(),
            attribute};
  }

  const Entry* find(std::uint32_t id) const {
    if (id < entries_.size() && entries_[id].id == id) [[likely]]
      return &entries_[id];
    const auto found = std::ranges::lower_bound(entries_, id, {}, &Entry::id);
    return found != entries_.end() && found->id == id ? &*found : nullptr;
  }

  // The error is the type letter whose size is not known, or 0 if the arguments run past the body.
  std::expected<Bytes, std::uint8_t> other_arguments(const Reader& reader, std::uint64_t at,
                                                     std::string_view types) const;

  ThreadIdSize thread_id_size_;
  std::vector<Entry> entries_;  // sorted by id; of two declarations with one id, the first
};

Decoded<TimelineMessages> decode_timeline_messages(Bytes body, ByteOrder order, const TimelineSchema& schema);

}  // namespace pipespec::wire
