// Properties of the codec's own types and functions. pipespec makes the packets, and shrinks one that fails.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "subject/rapidcheck_gens.h"

extern "C" {
#include "codec.h"
}

namespace {

using namespace pipespec;

RC_GTEST_PROP(Selection, DecodesToWhatWasSent, ()) {
  const wire::PeriodicSelection sent = *gen::periodic_selection();
  RC_PRE(sent.uids.size() <= std::size_t{TINY_MAX_UIDS});
  const ByteVector packet = wire::to_bytes(sent, ByteOrder::little);

  tiny_selection got;
  RC_ASSERT(tiny_decode_selection(packet.data() + TINY_HEADER_SIZE, packet.size() - TINY_HEADER_SIZE, &got));
  RC_ASSERT(got.period == sent.key.value_or(0));
  RC_ASSERT(std::vector(got.uids, got.uids + got.count) == sent.uids);
}

RC_GTEST_PROP(Capture, HasTheProtocolsBytes, ()) {
  const wire::Capture capture = *gen::capture();
  std::vector<tiny_sample> samples;
  for (const wire::Sample sample : capture.samples) samples.push_back({sample.uid, sample.value});

  ByteVector packet(encoded_size(capture));
  packet.resize(tiny_encode_capture(packet.data(), packet.size(), capture.timestamp, samples.data(), samples.size()));
  RC_ASSERT(packet == wire::to_bytes(capture, ByteOrder::little));
}

}  // namespace
