#include <gmock/gmock.h>

#include <random>

#include "recordings/kind.h"
#include "wire/packet.h"
#include "wire/test_support.h"

namespace pipespec::recordings {
namespace {

TEST(FileKind, ARecordingIsOneWhereverItIsCut) {
  const ByteVector real = test_support::read_recording("armnn-21.08.client.bin");
  const ByteVector big_endian = to_bytes(wire::Metadata{}, ByteOrder::big);
  for (const ByteVector& stream : {real, big_endian}) {
    for (std::size_t size = 1; size < 50; ++size)
      EXPECT_EQ(kind_of_file(Bytes(stream).first(size)), FileKind::client_recording) << size;
  }
  const ByteVector host = test_support::read_recording("armnn-21.08.host.bin");
  for (std::size_t size = 3; size < host.size(); ++size)
    EXPECT_EQ(kind_of_file(Bytes(host).first(size)), FileKind::host_recording) << size;
}

TEST(FileKind, ARecordingIsOneHoweverItsFrontIsDamaged) {
  const ByteVector real = test_support::read_recording("armnn-21.08.client.bin");
  for (std::size_t at = 0; at < 48; ++at) {
    for (const std::uint8_t flip : ByteVector{0x01, 0xff}) {
      ByteVector damaged = real;
      damaged[at] ^= flip;
      EXPECT_EQ(kind_of_file(damaged), FileKind::client_recording) << at;
    }
  }
  for (const wire::Frame& frame : test_support::frames_of(real))
    EXPECT_TRUE(kind_of_file(Bytes(real).subspan(frame.header.offset))) << frame.header.offset;
  for (const std::string stray : {"\n", "12345678", "some log line\n"})
    EXPECT_EQ(kind_of_file(as_bytes(stray + std::string(as_text(real)))), FileKind::client_recording) << stray;
}

TEST(FileKind, ASelectionFirstIsTheSendersOfWhatFollows) {
  for (const ByteOrder order : {ByteOrder::little, ByteOrder::big}) {
    ByteVector client = to_bytes(wire::PeriodicSelection{10'000, {1}}, order);
    ByteVector host = client;
    append(client, to_bytes(wire::Capture{}, order));
    append(host, to_bytes(wire::RawPacket{wire::PacketType::ack, {}}, order));
    EXPECT_EQ(kind_of_file(client), FileKind::client_recording);
    EXPECT_EQ(kind_of_file(host), FileKind::host_recording);
  }
}

TEST(FileKind, OtherFilesAreNotRecordings) {
  using namespace std::string_literals;
  std::mt19937 random(1);
  for (const std::string& start :
       {""s, "\0\0\0\0"s, "\0\0\1\0\1\0\0\0"s, "\0\1\0\0\0\x0f\0\x80"s, "\0\0\2\0\0\0\0\0"s}) {
    for (int round = 0; round < 200; ++round) {
      std::string file = start;
      while (file.size() < 300) file += static_cast<char>(random());
      EXPECT_FALSE(kind_of_file(as_bytes(file)));
    }
  }
}

}  // namespace
}  // namespace pipespec::recordings
