// A sender that finds no room must leave the buffer as sound as it found it.
#include <fmt/format.h>

#include "subject/buffer_model.h"
#include "subject/codec_properties.h"
#include "subject/witness.h"

namespace pipespec::subject {
namespace {

// Enough that a pool which loses one buffer on each refusal, or on each time round, has none left.
constexpr int times_filled = 8;
constexpr std::size_t refusals_each_time = 8;
constexpr std::size_t most_sent_each_time = 100;

bool repeats(Bytes all, Bytes one, std::size_t times) {
  if (all.size() != one.size() * times) return false;
  for (; !all.empty(); all = all.subspan(one.size())) {
    if (!std::ranges::equal(all.first(one.size()), one)) return false;
  }
  return true;
}

// What `sent` good calls and some refused ones have left in the buffer.
Outcome judge_stream(Bytes stream, std::size_t sent, pipespec_status success, const Encoding& encoding) {
  const wire::PacketType type = type_of(encoding.value);
  // A refused call may have sent the first packets of such a value.
  const bool may_be_spread = type == wire::PacketType::timeline_messages || type == wire::PacketType::periodic_capture;
  wire::Framer framer(encoding.order);
  framer.feed(stream);
  std::size_t packets = 0;
  for (; framer.next() == wire::Framer::Status::done && framer.frame().header.type == type; ++packets) {
    const Bytes bytes = framer.frame().bytes;
    if (may_be_spread) continue;
    Outcome outcome = judge_output({success, bytes.size(), {bytes.begin(), bytes.end()}}, encoding);
    if (breaks_a_must(outcome)) return outcome;
  }
  if (framer.offset() != stream.size() || (packets != 0 && framer.frame().header.type != type))
    return broke("buffer.sends-whole", fmt::format("after {} whole packets, the buffer has something else", packets));
  if (may_be_spread ? stream.size() >= sent * encoded_size(encoding.value) : packets == sent) return {};
  return broke("buffer.sends-whole", fmt::format("send() succeeded {} times, but the buffer has {} packets in {} bytes",
                                                 sent, packets, stream.size()));
}

}  // namespace

Outcome check(const Subject& subject, const Crowded& trial) try {
  const Encoding encoding{trial.value, trial.order, true};
  const EncodeResult alone = subject.send(trial.value, trial.order, ample_room(trial.value));
  if (!alone.wrote() || breaks_a_must(judge_output(alone, encoding))) return not_judged();

  const Crossing crossing;
  const auto prepared = subject.prepare(trial.value, trial.order);
  const Handle buffer = subject.create_buffer(trial.packet_size);
  if (!prepared || !buffer) return not_judged();
  BufferModel model(subject.table().buffer, buffer.get(), trial.packet_size);
  const std::size_t room_when_new = model.measure_room();
  bool has_sent = false;
  for (int time = 0; time < times_filled; ++time) {
    std::size_t sent = 0;
    for (std::size_t refused = 0; refused < refusals_each_time && sent < most_sent_each_time;) {
      ++(subject.codec(type_of(trial.value)).send(prepared->get(), buffer.get()) == alone.status ? sent : refused);
      Crossing::progress();
    }
    const ByteVector stream = subject.read_empty(buffer.get(), (sent + refusals_each_time) * ample_room(trial.value));
    if (!repeats(stream, alone.bytes, sent)) {
      if (Outcome outcome = judge_stream(stream, sent, alone.status, encoding); breaks_a_must(outcome)) return outcome;
    }
    if (has_sent && sent == 0 && alone.written <= trial.packet_size)
      return broke("buffer.sends-whole", "since the buffer was full, send() finds no room even when it is read empty");
    has_sent |= sent != 0;
  }
  model.require_room(room_when_new);
  return {};
} catch (const BufferModel::Mismatch& mismatch) {
  return broke("buffer.sends-whole", "after send() found no room, a grant seems to be still open: " + mismatch.what);
}

}  // namespace pipespec::subject
