#include "wire/framer.h"

#include <gtest/gtest.h>

#include "wire/packet.h"
#include "wire/test_support.h"

namespace pipespec::wire {
namespace {

TEST(Framer, GivesTheSamePacketsWhateverTheSizeOfTheReads) {
  const ByteVector stream = test_support::read_recording("armnn-21.08.client.bin");
  const auto whole = test_support::frames_of(stream);
  ASSERT_EQ(whole.size(), 32U);
  for (const std::size_t piece : {1, 3, 7, 8, 9, 12, 100, 4096}) {
    Framer framer;
    std::size_t seen = 0;
    for (std::size_t at = 0; at < stream.size(); at += piece) {
      framer.feed(Bytes(stream).subspan(at, std::min(piece, stream.size() - at)));
      for (; framer.next() == Framer::Status::done; ++seen) {
        EXPECT_EQ(framer.frame().header.offset, whole.at(seen).header.offset);
        EXPECT_TRUE(std::ranges::equal(framer.frame().bytes, whole.at(seen).bytes));
      }
    }
    EXPECT_EQ(seen, whole.size());
    EXPECT_TRUE(framer.partial().empty());
  }
}

TEST(Framer, LearnsTheOrderFromTheMagicOrFromAHostsFirstCommand) {
  for (const ByteOrder order : {ByteOrder::little, ByteOrder::big}) {
    EXPECT_EQ(detect_order(to_bytes(Metadata{}, order)), order);
    EXPECT_EQ(detect_order(to_bytes(RawPacket{PacketType::ack, {}}, order)), order);
  }
  const ByteVector metadata = to_bytes(Metadata{}, ByteOrder::big);
  EXPECT_EQ(detect_order(Bytes(metadata).first(11)), std::nullopt);
}

TEST(Framer, HoldsOnlyTheBytesThatHaveArrived) {
  const ByteVector header = {0, 0, 2, 0, 0, 0, 0, 4, 1, 2};
  Framer framer(ByteOrder::little);
  framer.feed(header);
  EXPECT_EQ(framer.next(), Framer::Status::need_more);
  EXPECT_EQ(framer.header()->length, max_body_size);
  EXPECT_EQ(framer.partial().size(), header.size());
}

TEST(Framer, RefusesALengthPastItsLimitAndSaysWhere) {
  ByteVector stream = to_bytes(RawPacket{PacketType::ack, {}}, ByteOrder::little);
  append(stream, to_bytes(RawPacket{PacketType::directory, ByteVector(17)}, ByteOrder::little));
  Framer framer(ByteOrder::little, 16);
  framer.feed(stream);
  EXPECT_EQ(framer.next(), Framer::Status::done);
  EXPECT_EQ(framer.next(), Framer::Status::too_long);
  EXPECT_EQ(framer.header()->offset, 8U);
  EXPECT_EQ(framer.next(), Framer::Status::too_long);
}

}  // namespace
}  // namespace pipespec::wire
