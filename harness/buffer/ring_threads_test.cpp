#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <thread>

#include "buffer/ring.h"

namespace pipespec::buffer {
namespace {

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define __SANITIZE_THREAD__ 1
#endif
#endif

#ifdef __SANITIZE_THREAD__
constexpr std::uint32_t packets_each = 100'000;
#else
constexpr std::uint32_t packets_each = 2'500'000;
#endif

// Its length and every byte follow from its writer and its number, so a mix of two packets matches neither.
class NumberedPacket {
 public:
  NumberedPacket(std::uint8_t writer, std::uint32_t number) : size_(5 + (number % 91)) {
    bytes_.fill(static_cast<std::uint8_t>((number * 4) + writer));
    bytes_[0] = writer;
    std::memcpy(&bytes_[1], &number, sizeof(number));
  }
  Bytes bytes() const { return Bytes(bytes_).first(size_); }

 private:
  std::array<std::uint8_t, 96> bytes_;
  std::size_t size_;
};

void write_numbered(const std::stop_token& stop, Ring& ring, std::uint8_t writer, std::uint32_t count) {
  for (std::uint32_t number = 0; number < count && !stop.stop_requested();) {
    const NumberedPacket packet(writer, number);
    if (auto reservation = ring.reserve(packet.bytes().size() + (number % 7))) {
      std::ranges::copy(packet.bytes(), reservation->bytes().begin());
      number += reservation->commit(packet.bytes().size()) ? 1 : 0;
    } else {
      std::this_thread::yield();
    }
  }
}

// A wait that misses its signal still finds the record when it times out, so the timeout is far beyond ctest's.
constexpr std::chrono::hours for_ever{1};

TEST(RingThreads, FourWritersLoseTearRepeatAndReorderNothing) {
  Ring ring(4 << 20);
  std::array<std::uint32_t, 4> next{};
  std::vector<std::jthread> writers;
  writers.reserve(next.size());
  for (std::size_t writer = 0; writer < next.size(); ++writer)
    writers.emplace_back(write_numbered, std::ref(ring), static_cast<std::uint8_t>(writer), packets_each);

  for (std::size_t count = 0; count < next.size() * packets_each; ++count) {
    ASSERT_TRUE(ring.wait(for_ever));
    const Bytes packet = ring.read();
    ASSERT_LT(packet[0], next.size());
    ASSERT_EQ(as_text(packet), as_text(NumberedPacket(packet[0], next[packet[0]]++).bytes()));
    ring.release();
  }
  writers.clear();
  EXPECT_TRUE(ring.read().empty());
  for (const std::uint32_t count : next) EXPECT_EQ(count, packets_each);
}

TEST(RingThreads, ACommitAlwaysWakesTheReader) {
  constexpr int rounds = 5000;
  Ring there(32);
  Ring back(32);
  const auto pass = [](Ring& from, Ring& to) {
    const bool ready = from.wait(for_ever);
    from.release();
    return ready && to.reserve(1).value().commit(1);
  };
  const std::jthread echo([&] {
    for (int round = 0; round < rounds; ++round) EXPECT_TRUE(pass(there, back));
  });
  there.reserve(1)->commit(1);
  for (int round = 0; round < rounds; ++round) EXPECT_TRUE(pass(back, there));
}

}  // namespace
}  // namespace pipespec::buffer
