#include "legality.h"

#include <algorithm>

#include "subject/codec_properties.h"

namespace pipespec::fuzz {
namespace {

// The checker judges a relationship's type as part of a conversation, so subject::legal_value() does not.
bool has_known_links(const wire::Packet& value) {
  const auto* timeline = std::get_if<wire::TimelineMessages>(&value);
  return timeline == nullptr || std::ranges::all_of(timeline->messages, [](const wire::Message& message) {
           const auto* link = std::get_if<wire::Relationship>(&message);
           return link == nullptr || link->type <= wire::RelationshipType::label;
         });
}

template <class List, class Key>
bool has_repeats(const List& list, Key key) {
  const auto key_of = [&](const auto* element) -> const auto& { return element->*key; };
  std::vector<const typename List::value_type*> sorted;
  sorted.reserve(list.size());
  for (const auto& element : list) sorted.push_back(&element);
  std::ranges::sort(sorted, {}, key_of);
  return std::ranges::adjacent_find(sorted, {}, key_of) != sorted.end();
}

}  // namespace

std::expected<wire::Packet, std::string_view> legal_value_of(subject::Input& input) {
  using enum wire::ThreadIdSize;
  if (input.type != wire::PacketType::timeline_messages) return subject::legal_value(input);
  const bool four_first = input.body.size() % 8 == 0;
  std::string_view flaw;
  for (const bool is_four : {four_first, !four_first}) {
    input.thread_id_size = is_four ? four : eight;
    auto value = subject::legal_value(input);
    if (value && has_known_links(*value)) return value;
    flaw = value ? "relationship type" : value.error();
  }
  return std::unexpected(flaw);
}

bool is_doubtful(const wire::Packet& value) {
  if (const auto* metadata = std::get_if<wire::Metadata>(&value))
    return has_repeats(metadata->packets, &wire::PacketVersion::type);
  const auto* directory = std::get_if<wire::Directory>(&value);
  if (directory == nullptr) return false;
  const auto odd = []<class Record>(const std::vector<Record>& records) {
    return has_repeats(records, &Record::name) || std::ranges::count(records, 0, &Record::uid) != 0;
  };
  const auto repeats_a_name = [](const wire::Category& one) { return has_repeats(one.counters, &wire::Counter::name); };
  return odd(directory->devices) || odd(directory->counter_sets) ||
         has_repeats(directory->categories, &wire::Category::name) ||
         std::ranges::any_of(directory->categories, repeats_a_name);
}

}  // namespace pipespec::fuzz
