// The generators find a fault in a user's own code, and shrink it to the smallest input.
#include "subject/rapidcheck_gens.h"

#include <gmock/gmock.h>

namespace pipespec::gen {
namespace {

// The last value for which `holds` was false, which is the one that RapidCheck shrank to.
template <class Value, class Holds>
std::optional<Value> counterexample(const rc::Gen<Value>& values, Holds holds) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const rc::Shrinkable<Value> first = values(rc::Random(seed));
    if (!holds(first.value()))
      return rc::shrinkable::findLocalMin(first, [&](const Value& value) { return !holds(value); }).first;
  }
  return std::nullopt;
}

TEST(Gens, ADirectoryShrinksToTheOneCounterThatMatters) {
  const auto has_only_small_uids = [](const wire::Directory& directory) {
    return std::ranges::none_of(directory.categories, [](const wire::Category& category) {
      return std::ranges::any_of(category.counters, [](const wire::Counter& counter) { return counter.uid >= 1000; });
    });
  };
  EXPECT_EQ(counterexample(directory(), has_only_small_uids),
            (wire::Directory{.categories = {{"", {{.uid = 1000, .max_uid = 1000}}}}}));
}

TEST(Gens, AConversationShrinksToOneMove) {
  const auto never_stalls = [](const std::vector<generate::Move>& moves) {
    return std::ranges::count(moves, generate::Move::Kind::stall, &generate::Move::kind) == 0;
  };
  EXPECT_THAT(counterexample(conversation(), never_stalls).value(), ::testing::SizeIs(1));
}

TEST(Gens, ACounterexampleIsPrintedByItsFields) {
  EXPECT_EQ(rc::toString(wire::PeriodicSelection{5, {7}}), "period 5, uid count 1, entry 0 {uid 7}");
  EXPECT_THAT(rc::toString(placed_metadata()(rc::Random(), 0).value()),
              ::testing::HasSubstr("little-endian: 00000000"));
}

// A queue of bytes. The careless one frees all that was read, however little is released.
bool queue_passes(bool careless) {
  return rc::check([careless] {
    ByteVector grant, queue, shown;
    check_buffer({.packet_size = 64,
                  .reserve = [&](std::size_t wanted) { return MutableBytes(grant = ByteVector(wanted)); },
                  .commit = [&](MutableBytes bytes, std::size_t used) { append(queue, bytes.first(used)); },
                  .read = [&] { return Bytes(shown = queue); },
                  .release =
                      [&](std::size_t used) {
                        queue.erase(queue.begin(), queue.begin() + static_cast<int>(careless ? shown.size() : used));
                      },
                  .partial_release = true});
  });
}

TEST(BufferCommands, PassASoundQueueAndFailACarelessOne) {
  EXPECT_TRUE(queue_passes(false));
  EXPECT_FALSE(queue_passes(true));
}

}  // namespace
}  // namespace pipespec::gen
