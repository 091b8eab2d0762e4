// Measures what the random inputs of a default `certify --subject` run hold, and fails if an edge is missing from them.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <map>

#include "generate/conversation.h"
#include "generate/packets.h"
#include "script/script.h"
#include "subject/properties.h"
#include "wire/directory_view.h"

namespace pipespec::subject {
namespace {

// How many inputs had each edge.
class Spread {
 public:
  void note(const std::string& edge, bool seen) { seen_[edge] |= seen; }
  void end_input() {
    for (auto& [edge, seen] : seen_) counts_[edge] += std::exchange(seen, false) ? 1 : 0;
  }
  void expect_all(std::size_t edges) const {
    EXPECT_EQ(counts_.size(), edges);
    for (const auto& [edge, count] : counts_) {
      ::testing::Test::RecordProperty(edge, count);
      EXPECT_GT(count, 0) << edge;
    }
  }

 private:
  std::map<std::string, bool> seen_;
  std::map<std::string, int> counts_;
};

Spread measure(std::string_view id, const std::function<void(Spread&, const Trial&)>& look) {
  const std::vector<Property> all = generated_properties();
  const Property& property = *std::ranges::find(all, id, &Property::id);
  Spread spread;
  for (std::size_t input = property.sweep.count; input < property.inputs(); ++input) {
    look(spread, property.trial_of(input, 0));
    spread.end_input();
  }
  return spread;
}

void note_text(Spread& spread, std::string_view text) {
  spread.note("empty string", text.empty());
  spread.note("longest string", text.size() == generate::longest_text);
  for (std::size_t rest = 0; rest < 4; ++rest)
    spread.note(fmt::format("length {} modulo 4", rest), text.size() % 4 == rest);
}

void note_directory(Spread& spread, const Trial& trial) {
  const Input& input = std::get<Decoding>(trial).input;
  const auto view = wire::DirectoryView::open(input.body, input.order);
  const auto header = view->reader().record<wire::directory_size::header>(0);
  spread.note("little-endian", input.order == ByteOrder::little);
  spread.note("big-endian", input.order == ByteOrder::big);
  spread.note("empty table at offset 0", header->high<0>() == 0 && header->u32<4>() == 0);
  spread.note("empty table elsewhere", header->high<0>() == 0 && header->u32<4>() != 0);
  spread.note("tables in another order", header->high<16>() != 0 && header->u32<20>() < header->u32<4>());
  std::set<std::uint32_t> names;
  std::uint32_t last_at = 0;
  const auto note_counter = [&](const wire::CounterView& counter) {
    note_text(spread, counter.description.chars);
    spread.note("uid 0", counter.uid == 0);
    spread.note("uid 65535", counter.max_uid == 0xffff);
    spread.note("per-core span", counter.max_uid > counter.uid);
    spread.note("no units", !counter.units);
    spread.note("device and set", counter.device != 0 && counter.counter_set != 0);
    spread.note("records in another order", counter.at < std::exchange(last_at, counter.at));
    spread.note("strings in another order", counter.description.at < counter.name.at);
    spread.note("shared string", !names.insert(counter.description.at).second);
    spread.note("unaligned record", counter.at % 4 != 0);
  };
  const auto note_category = [&](const wire::CategoryView& category) {
    spread.note("empty category", category.counter_count == 0);
    spread.note("more than 255 counters", category.counter_count > 255);
  };
  EXPECT_TRUE(view->visit(Overloaded{note_counter, note_category, [](const auto&) {}}));
}

TEST(Spread, Directories) { measure("directory/decode-everything", note_directory).expect_all(22); }

TEST(Spread, Labels) {
  measure("timeline-messages/encode", [](Spread& spread, const Trial& trial) {
    const auto& packet = std::get<wire::TimelineMessages>(std::get<Encoding>(trial).value);
    spread.note("no messages", packet.messages.empty());
    spread.note("short thread ids", packet.thread_id_size == wire::ThreadIdSize::four);
    spread.note("long thread ids", packet.thread_id_size == wire::ThreadIdSize::eight);
    for (const wire::Message& message : packet.messages) {
      spread.note(fmt::format("message {}", message.index()), true);
      if (const auto* label = std::get_if<wire::Label>(&message)) note_text(spread, label->text);
    }
  }).expect_all(14);
}

TEST(Spread, Selections) {
  measure("periodic-selection/decode", [](Spread& spread, const Trial& trial) {
    const auto& selection = std::get<wire::PeriodicSelection>(std::get<Decoding>(trial).value);
    spread.note("empty body", !selection.key);
    spread.note("period 0", selection.key == 0U);
    spread.note("no uids", selection.key && selection.uids.empty());
    spread.note("uid 65535", std::ranges::count(selection.uids, 0xffff) != 0);
  }).expect_all(4);
}

TEST(Sweep, HasEachPowerOfTwoAndTheLimitForEverySeed) {
  const std::vector<Property> all = all_properties();
  std::set<std::size_t> counts;
  for (const char* id : {"periodic-selection/decode", "periodic-selection/decode-long-lists"}) {
    const Property& property = *std::ranges::find(all, id, &Property::id);
    for (std::size_t input = 0; input < property.sweep.count; ++input) {
      EXPECT_EQ(property.tape_of(input, 0), property.tape_of(input, 1));
      counts.insert(
          std::get<wire::PeriodicSelection>(std::get<Decoding>(property.trial_of(input, 0)).value).uids.size());
    }
  }
  for (std::size_t power = 1; power <= 0x8000; power *= 2)
    EXPECT_TRUE(counts.contains(power - 1) && counts.contains(power) && counts.contains(power + 1)) << power;
  EXPECT_TRUE(counts.contains(0xffff) && counts.contains(0x10000));
  EXPECT_TRUE(counts.contains((4096 - 12) / 2)) << "a packet of just 4096 bytes";
}

TEST(Spread, ConversationsHaveEveryMoveAndParseWithoutAnyOne) {
  std::set<generate::Move::Kind> kinds;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    generate::Choices choices = generate::Choices::from_seed(seed);
    std::vector<generate::Move> moves = generate::conversation(choices, {.hostile = true});
    for (const generate::Move& move : moves) kinds.insert(move.kind);
    if (seed % 2 == 0 && !moves.empty()) moves.erase(moves.begin() + static_cast<int>(choices.up_to(moves.size() - 1)));
    const auto script = script::parse_script(script_text(moves));
    EXPECT_TRUE(script) << script.error().in(script_text(moves));
  }
  EXPECT_EQ(kinds.size(), std::to_underlying(generate::Move::Kind::noise) + 1);
}

}  // namespace
}  // namespace pipespec::subject
