#include <gmock/gmock.h>

#include "generate/packets.h"
#include "generate/placement.h"
#include "generate/shrink.h"
#include "generate/streams.h"
#include "wire/test_support.h"

namespace pipespec::generate {
namespace {

TEST(Choices, ATapeReplaysWhatASeedOrBytesMade) {
  const ByteVector noise = test_support::read_recording("armnn-20.08-timeline.client.bin");
  for (std::uint64_t run = 0; run < 40; ++run) {
    Choices first = run % 2 == 0 ? Choices::from_seed(run) : Choices::from_bytes(Bytes(noise).subspan(401 * run));
    const ByteVector made = stream(first);
    Choices again = Choices::from_tape(first.made());
    EXPECT_EQ(stream(again), made);
  }
}

TEST(Choices, TheSimplestGiveTheSmallestPackets) {
  Choices simplest;
  EXPECT_EQ(directory(simplest), wire::Directory{});
  EXPECT_EQ(periodic_selection(simplest), wire::PeriodicSelection{});
  EXPECT_THAT(timeline_messages(simplest).messages, ::testing::IsEmpty());
}

TEST(Shrink, FindsTheSmallestDirectoryThatFails) {
  const auto fails = [](Choices& choices) {
    return std::ranges::any_of(directory(choices).categories, [](const wire::Category& category) {
      return std::ranges::any_of(category.counters, [](const auto& c) { return c.uid >= 1000 && c.name.size() > 2; });
    });
  };
  const wire::Directory smallest{.categories = {{"", {{.uid = 1000, .max_uid = 1000, .name = "abc"}}}}};
  for (std::uint64_t seed = 0, shrunk = 0; shrunk < 5; ++seed) {
    Choices choices = Choices::from_seed(seed);
    if (!fails(choices)) continue;
    const Tape tape = shrink(choices.made(), fails);
    Choices replay = Choices::from_tape(tape);
    EXPECT_EQ(directory(replay), smallest) << "seed " << seed;
    ++shrunk;
  }
}

TEST(Shrink, KeepsToItsAttemptsAndLeavesATapeThatPasses) {
  std::size_t calls = 0;
  const auto odd = [&](Choices& choices) { return ++calls, choices.number<std::uint64_t>() % 1'000'003 == 17; };
  shrink({(1'000'003ULL << 30) + 17}, odd, 10);
  EXPECT_EQ(calls, 10);
  EXPECT_EQ(shrink({5, 6}, odd), (Tape{5, 6}));
}

// The recordings pin the placer's idea of each layout to what Arm NN really sent.
TEST(Place, PacksAsArmNnDidInEachLayout) {
  for (const char* name : {"armnn-19.11", "armnn-20.02", "armnn-20.05", "armnn-21.08"}) {
    const ByteVector recording = test_support::read_recording(std::string(name) + ".client.bin");
    const auto frames = test_support::frames_of(recording);
    const auto frame = std::ranges::find(frames, wire::PacketType::directory, [](auto& f) { return f.header.type; });
    const auto view = wire::DirectoryView::open(frame->body(), frame->order);
    const wire::Directory value = *to_model(*view);
    Choices tight;
    const ByteVector placed = place(value, frame->order, view->layout(), tight);
    EXPECT_EQ(placed.size(), frame->bytes.size()) << name;
    const auto ours = wire::DirectoryView::open(Bytes(placed).subspan(wire::header_size), frame->order);
    EXPECT_EQ(ours->layout(), view->layout()) << name;
    EXPECT_EQ(*to_model(*ours), value) << name;
  }
}

}  // namespace
}  // namespace pipespec::generate
