#include "buffer/ring.h"

#include <gtest/gtest.h>

#include <deque>
#include <random>

#include "buffer/sender.h"
#include "wire/packet.h"

namespace pipespec::buffer {
namespace {

using namespace std::chrono_literals;

bool commit_text(Ring::Reservation& reservation, std::string_view text) {
  std::ranges::copy(text, reservation.bytes().begin());
  return reservation.commit(text.size());
}

TEST(Ring, CommitsUpToTheSizeReservedAndOnlyOnce) {
  Ring ring(64);
  auto reservation = ring.reserve(5).value();
  EXPECT_FALSE(reservation.commit(6));
  EXPECT_TRUE(ring.read().empty());
  EXPECT_TRUE(commit_text(reservation, "abc"));
  EXPECT_FALSE(reservation.commit(1));
  EXPECT_EQ(as_text(ring.read()), "abc");
}

TEST(Ring, ReleasesAPartOrAll) {
  Ring ring(32);
  auto reservation = ring.reserve(32).value();
  commit_text(reservation, "abcdef");
  ring.read();
  ring.release(2);
  EXPECT_EQ(as_text(ring.read()), "cdef");
  EXPECT_FALSE(ring.reserve(1));
  ring.release();
  EXPECT_TRUE(ring.read().empty());
  EXPECT_TRUE(ring.reserve(32));
}

TEST(Ring, ReadsInTheOrderOfReservationAndSkipsAnAbandonedOne) {
  Ring ring(128);
  auto first = ring.reserve(5).value();
  EXPECT_TRUE(ring.reserve(5));
  auto last = ring.reserve(5).value();
  commit_text(last, "last");
  EXPECT_FALSE(ring.wait(1ms));
  commit_text(first, "first");
  EXPECT_EQ(as_text(ring.read()), "first");
  ring.release();
  EXPECT_EQ(as_text(ring.read()), "last");
}

TEST(Ring, SaysWhyItRefusesAndCounts) {
  Ring ring(100);
  EXPECT_EQ(ring.reserve(129).error(), Refusal::too_large);
  EXPECT_EQ(ring.reserve(SIZE_MAX).error(), Refusal::too_large);
  EXPECT_TRUE(ring.reserve(64)->commit(64));
  EXPECT_EQ(ring.reserve(1, 64).error(), Refusal::full);
  EXPECT_TRUE(ring.reserve(64)->commit(64));
  EXPECT_EQ(ring.reserve(1).error(), Refusal::full);
  EXPECT_EQ(ring.refused(), 4);
  EXPECT_THROW(Ring(Ring::max_capacity + 1), std::length_error);
}

TEST(Ring, AgreesWithAQueueWhereverItWraps) {
  Ring ring(512);
  std::deque<std::string> queue;
  std::minstd_rand random(1);
  for (int step = 0; step < 20'000; ++step) {
    if (random() % 2 == 0) {
      const std::string text(1 + (random() % (step % 3 == 0 ? 512 : 60)), static_cast<char>(step));
      auto reservation = ring.reserve(text.size());
      ASSERT_TRUE(reservation || !queue.empty());
      if (reservation && commit_text(*reservation, text)) queue.push_back(text);
    } else {
      ASSERT_EQ(as_text(ring.read()), queue.empty() ? "" : queue.front());
      ring.release();
      if (!queue.empty()) queue.pop_front();
    }
  }
}

TEST(Ring, AWakeEndsTheNextWait) {
  Ring ring(64);
  ring.wake();
  EXPECT_FALSE(ring.wait(Duration::max()));
}

TEST(Sender, WritesEachKindOfPacketWholeOrNotAtAll) {
  const wire::Packet packets[] = {wire::Metadata{.info = "info"},
                                  wire::Directory{.devices = {{1, 2, "device"}}},
                                  wire::PeriodicSelection{10, {1, 2}},
                                  wire::Capture{.timestamp = 5, .samples = {{1, 2}}},
                                  wire::standard_timeline_directory(wire::ThreadIdSize::four),
                                  wire::TimelineMessages{.messages = {wire::Entity{3}}}};
  Ring ring(1024);
  const Sender sender(ring, ByteOrder::big);
  for (const wire::Packet& packet : packets) {
    ASSERT_TRUE(std::visit([&](const auto& one) { return sender.send(one); }, packet));
    EXPECT_EQ(as_text(ring.read()), as_text(wire::to_bytes(packet, ByteOrder::big)));
    ring.release();
  }

  const auto add_entity = [](wire::TimelineWriter& writer) { return writer.add(wire::Entity{3}); };
  EXPECT_EQ(sender.send(wire::Capture{.samples = std::vector<wire::Sample>(200)}).error(), Refusal::too_large);
  EXPECT_EQ(sender.send_timeline(11, wire::ThreadIdSize::eight, add_entity).error(), Refusal::too_large);
  EXPECT_TRUE(sender.send_timeline(100, wire::ThreadIdSize::eight, add_entity));
  EXPECT_EQ(as_text(ring.read()), as_text(wire::to_bytes(packets[5], ByteOrder::big)));
}

}  // namespace
}  // namespace pipespec::buffer
