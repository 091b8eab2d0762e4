// Periodic (3/0/0), pre-job (3/1/0) and post-job (3/1/1) captures.
#pragma once

#include "wire/error.h"
#include "wire/reader.h"
#include "wire/writer.h"

namespace pipespec::wire {

struct Sample {
  std::uint16_t uid = 0;
  std::uint32_t value = 0;
  bool operator==(const Sample&) const = default;
};

template <>
struct Packing<Sample> {
  static constexpr std::size_t size = 6;
  static Sample read(Record<size> pair) { return {pair.get<std::uint16_t, 0>(), pair.u32<2>()}; }
};

enum class CaptureKind : std::uint32_t {
  periodic = word_of(PacketType::periodic_capture),
  pre_job = word_of(PacketType::pre_job_capture),
  post_job = word_of(PacketType::post_job_capture),
};

constexpr PacketType type_of(CaptureKind kind) { return PacketType{static_cast<std::uint32_t>(kind)}; }

// The bytes of the body before its samples.
constexpr std::size_t samples_at(CaptureKind kind) { return kind == CaptureKind::periodic ? 8 : 16; }

template <class Samples>
struct BasicCapture {
  CaptureKind kind = CaptureKind::periodic;
  std::uint64_t timestamp = 0;
  std::uint64_t object_id = 0;  // not sent in a periodic capture
  Samples samples;
  bool operator==(const BasicCapture&) const = default;
};

using Capture = BasicCapture<std::vector<Sample>>;
using CaptureSpan = BasicCapture<std::span<const Sample>>;
using CaptureView = BasicCapture<List<Sample>>;

// The kind of capture that a packet is, if it is one. Arm NN 19.11 sent periodic captures under the timeline
// directory's type word: a capture's length is 8 + 6n, and a timeline directory's is odd.
constexpr std::optional<CaptureKind> capture_kind(PacketType type, std::size_t length) {
  switch (type) {
    case PacketType::periodic_capture: return CaptureKind::periodic;
    case PacketType::pre_job_capture: return CaptureKind::pre_job;
    case PacketType::post_job_capture: return CaptureKind::post_job;
    case PacketType::timeline_directory:
      if (length >= 8 && (length - 8) % 6 == 0) return CaptureKind::periodic;
      return std::nullopt;
    default: return std::nullopt;
  }
}

inline Decoded<CaptureView> decode_capture(CaptureKind kind, Bytes body, ByteOrder order) {
  const Reader reader(body, order);
  const auto timestamp = reader.record<8>(0);
  if (!timestamp) return std::unexpected(DecodeError{Problem::too_short, 0, "timestamp", body.size()});
  std::uint64_t object = 0;
  if (kind != CaptureKind::periodic) {
    const auto object_id = reader.record<8>(8);
    if (!object_id) return std::unexpected(DecodeError{Problem::too_short, 8, "object id", body.size()});
    object = object_id->u64<0>();
  }
  const auto samples = reader.list_to_end<Sample>(samples_at(kind));
  if (!samples) {
    const auto whole = static_cast<std::uint32_t>(body.size() - ((body.size() - samples_at(kind)) % 6));
    return std::unexpected(DecodeError{Problem::ragged, whole, "6-byte pair of uid and value", body.size()});
  }
  return Decoded<CaptureView>(std::in_place, kind, timestamp->u64<0>(), object, *samples);
}

inline Capture to_model(const CaptureView& view) {
  return {view.kind, view.timestamp, view.object_id, view.samples.to_vector()};
}

template <class Samples>
std::size_t encoded_size(const BasicCapture<Samples>& capture) {
  return header_size + samples_at(capture.kind) + (6 * capture.samples.size());
}

// `Samples` is any sized range of Sample.
template <class Samples>
Encoded encode(const BasicCapture<Samples>& capture, ByteOrder order, MutableBytes out) {
  return write_packet(type_of(capture.kind), encoded_size(capture), order, out, [&](Writer& writer) {
    writer.u64(capture.timestamp);
    if (capture.kind != CaptureKind::periodic) writer.u64(capture.object_id);
    writer.list<Sample>(capture.samples, List<Sample>::stride, [&](Sample sample) {
      writer.put(sample.uid);
      writer.put(sample.value);
    });
  });
}

}  // namespace pipespec::wire
