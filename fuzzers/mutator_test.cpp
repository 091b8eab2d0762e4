#include "mutator.h"

#include <gtest/gtest.h>

#include <set>

#include "packets.h"
#include "wire/test_support.h"

namespace pipespec::fuzz {
namespace {

// In libFuzzer's place: inserts a byte if there is room, which breaks every length and offset around it.
std::size_t insert_a_byte(std::uint8_t* data, std::size_t size, std::size_t max_size) {
  if (size >= max_size) {
    data[0] ^= 1;
    return size;
  }
  std::memmove(data + (size / 4) + 1, data + (size / 4), size - (size / 4));
  data[size / 4] = 'q';
  return size + 1;
}

const Target directory_only{.format = Format::packets, .types = {wire::PacketType::directory}};

ByteVector real_directory() {
  Stream stream = split(test_support::read_recording("armnn-21.08.client.bin"));
  std::erase_if(stream.packets, [](const auto& packet) { return packet.type != wire::PacketType::directory; });
  stream.packets.resize(1);
  return join(stream);
}

TEST(Mutator, MostlyKeepsLengthsOffsetsAndTablesTrueButNotAlways) {
  const ByteVector input = real_directory();
  constexpr int runs = 200;
  int framed = 0;
  int readable = 0;
  std::set<ByteVector> distinct;
  std::set<ByteOrder> orders;
  for (int seed = 0; seed < runs; ++seed) {
    const ByteVector result = mutate(directory_only, input, 4096, seed, insert_a_byte);
    const Stream stream = split(result);
    wire::PacketDecoder decoder;
    framed += join(stream) == result ? 1 : 0;
    readable += decode(decoder, stream.packets.at(0), stream.order) ? 1 : 0;
    distinct.insert(result);
    orders.insert(stream.order);
  }
  EXPECT_GT(framed, runs * 8 / 10);
  EXPECT_GT(readable, runs / 2);
  EXPECT_LT(readable, runs * 9 / 10);
  EXPECT_GT(distinct.size(), runs * 2 / 3);
  EXPECT_EQ(orders.size(), 2);
}

TEST(Mutator, KeepsWithinASizeBelowThatOfItsInput) {
  const ByteVector input = real_directory();
  for (const Format format : {Format::packets, Format::choices, Format::transcript}) {
    for (int seed = 0; seed < 20; ++seed)
      EXPECT_LE(mutate({.format = format, .types = directory_only.types}, input, 100, seed, insert_a_byte).size(), 100);
  }
}

}  // namespace
}  // namespace pipespec::fuzz
