#include "wire/packet.h"

#include <gtest/gtest.h>

#include "wire/directory_view.h"
#include "wire/test_support.h"

namespace pipespec::wire {
namespace {

std::vector<Packet> packets_of(Bytes stream) {
  PacketDecoder decoder;
  std::vector<Packet> packets;
  for (const Frame& frame : test_support::frames_of(stream)) packets.push_back(decoder.decode(frame).value());
  return packets;
}

TEST(Packet, EncodesWhatArmNnSentByteForByte) {
  for (const char* name : {"armnn-21.08.client.bin", "armnn-21.08.host.bin", "armnn-20.08-commands.client.bin"}) {
    const ByteVector stream = test_support::read_recording(name);
    PacketDecoder decoder;
    for (const Frame& frame : test_support::frames_of(stream)) {
      ByteVector ours = to_bytes(decoder.decode(frame).value(), frame.order);
      if (frame.header.type == PacketType::timeline_directory) {  // Arm NN's is four bytes short
        ours.resize(ours.size() - 4);
        ours[4] -= 4;
      }
      EXPECT_TRUE(std::ranges::equal(ours, frame.bytes)) << name << " at byte " << frame.header.offset;
    }
  }
}

TEST(Packet, SurvivesTheOtherByteOrder) {
  auto packets = packets_of(test_support::read_recording("armnn-21.08.client.bin"));
  packets.emplace_back(JobSelection{0x0102030405060708, {1, 0x1234}});
  packets.emplace_back(Capture{CaptureKind::post_job, 5, 6, {{7, 8}}});
  ByteVector big;
  for (const Packet& packet : packets) append(big, to_bytes(packet, ByteOrder::big));
  EXPECT_EQ(packets_of(big), packets);
}

TEST(Packet, PacksHalvesAsOneBigEndianWord) {
  const ByteVector bytes = to_bytes(Directory{.devices = {{0x0102, 0x0304, "a"}}}, ByteOrder::big);
  const ByteVector device = {1, 2, 3, 4, 0, 0, 0, 8, 0, 0, 0, 2, 'a', 0, 0, 0};
  EXPECT_TRUE(std::ranges::equal(Bytes(bytes).last(16), device));
  EXPECT_EQ(to_bytes(PeriodicSelection{0x01020304, {0x0506}}, ByteOrder::big),
            (ByteVector{0, 4, 0, 0, 0, 0, 0, 6, 1, 2, 3, 4, 5, 6}));
}

TEST(Packet, SaysWhenThereIsNoRoom) {
  for (const Packet& packet : packets_of(test_support::read_recording("armnn-21.08.client.bin"))) {
    ByteVector room(encoded_size(packet) - 1);
    EXPECT_EQ(encode(packet, native_order, room), Encoded(std::unexpect, EncodeError::no_room));
  }
}

TEST(Packet, RefusesACountThatDoesNotFitItsField) {
  EXPECT_THROW(to_bytes(Directory{.devices = std::vector<Device>(0x10000)}, native_order), std::length_error);
}

TEST(Packet, DetectsEachRecordedDirectoryLayout) {
  const std::pair<const char*, DirectoryLayout> recordings[] = {{"armnn-19.11.client.bin", {true, true}},
                                                                {"armnn-20.02.client.bin", {true, true}},
                                                                {"armnn-20.05.client.bin", {false, false}}};
  for (const auto& [name, layout] : recordings) {
    const ByteVector stream = test_support::read_recording(name);
    const auto frames = test_support::frames_of(stream);
    const auto frame = std::ranges::find(frames, PacketType::directory, [](const Frame& f) { return f.header.type; });
    EXPECT_EQ(DirectoryView::open(frame->body(), frame->order).value().layout(), layout) << name;
    EXPECT_EQ(packets_of(stream).size(), frames.size()) << name;
  }
}

TEST(Packet, PointsAtTheNameOffsetThatWasInWords) {
  const ByteVector stream = test_support::read_recording("defect-name-offset-in-words.client.bin");
  const Frame frame = test_support::frames_of(stream).at(1);
  const DecodeError error = PacketDecoder().decode(frame).error();
  EXPECT_EQ(frame.header.offset + header_size + error.at, 196U);
  EXPECT_EQ(describe(error), "device 0's name offset 2 leads to a length of 131074, which runs past the packet");
}

TEST(Packet, MessagesFollowTheStreamsOwnDeclarations) {
  const TimelineSchema schema(
      TimelineDirectory{.declarations = {{900, "declareEntity", "", "p", ""}, {1, "mine", "", "is", ""}}});
  const ByteVector body = {0x84, 3, 0, 0, 7, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 9, 0, 0, 0, 2, 0, 0, 0, 'x', 0, 0, 0};
  const std::vector<Message> expected = {Entity{7}, OtherMessage{1, {body.begin() + 16, body.end()}}};
  EXPECT_EQ(decode_timeline_messages(body, ByteOrder::little, schema).value().messages, expected);
  EXPECT_EQ(decode_timeline_messages(Bytes(body).first(27), ByteOrder::little, schema).error().problem,
            Problem::too_short);
  EXPECT_EQ(decode_timeline_messages(body, ByteOrder::little, TimelineSchema()).error().problem,
            Problem::undeclared_message);
}

}  // namespace
}  // namespace pipespec::wire
