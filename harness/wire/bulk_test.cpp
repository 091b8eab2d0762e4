// Lists that are converted in bulk must equal those converted one entry at a time.
#include <gtest/gtest.h>

#include <deque>
#include <random>

#include "wire/capture.h"
#include "wire/selection.h"

namespace pipespec::wire {
namespace {

// The exact room, so that a sanitizer sees a step too far; at an odd address, as in a stream.
template <class Packet>
ByteVector encoded_after_one_byte(const Packet& packet, ByteOrder order) {
  ByteVector bytes(1 + encoded_size(packet));
  EXPECT_TRUE(encode(packet, order, MutableBytes(bytes).subspan(1)));
  return bytes;
}

template <class T>
void expect_entries(const List<T>& list, std::vector<T> expected, T guard) {
  std::vector<T> entries(list.size() + 16, guard);
  list.copy_to(std::span(entries).first(list.size()));
  EXPECT_EQ(list.to_vector(), expected);
  expected.resize(entries.size(), guard);
  EXPECT_EQ(entries, expected);
}

TEST(Bulk, AgreesWithOneByOneAtEveryLengthInBothOrders) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same lists on every run
  std::vector<Sample> samples;
  std::vector<std::uint16_t> uids;
  while (samples.size() < 150) {
    for (const ByteOrder order : {ByteOrder::little, ByteOrder::big}) {
      // A deque is not contiguous, so it is written one by one.
      const ByteVector capture = encoded_after_one_byte(Capture{.samples = samples}, order);
      ASSERT_EQ(capture, encoded_after_one_byte(
                             BasicCapture<std::deque<Sample>>{.samples = {samples.begin(), samples.end()}}, order));
      expect_entries(decode_capture(CaptureKind::periodic, Bytes(capture).subspan(1 + header_size), order)->samples,
                     samples, {1, 2});

      const ByteVector selection = encoded_after_one_byte(PeriodicSelection{1, uids}, order);
      ASSERT_EQ(selection,
                encoded_after_one_byte(
                    BasicSelection<std::uint32_t, std::deque<std::uint16_t>>{1, {uids.begin(), uids.end()}}, order));
      expect_entries(decode_periodic_selection(Bytes(selection).subspan(1 + header_size), order)->uids, uids,
                     std::uint16_t{3});
    }
    uids.push_back(static_cast<std::uint16_t>(random()));
    samples.push_back({uids.back(), static_cast<std::uint32_t>(random())});
  }
}

}  // namespace
}  // namespace pipespec::wire
