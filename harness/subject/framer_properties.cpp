#include "subject/framer_properties.h"

#include <fmt/format.h>

#include "generate/edges.h"
#include "generate/streams.h"
#include "subject/meters.h"
#include "subject/witness.h"

namespace pipespec::subject {
namespace {

// Feeds the subject's framer and ours the same pieces, and compares each packet as it is delivered.
class SideBySide : pipespec_frame_sink {
 public:
  SideBySide(const Subject& subject, ByteOrder order, std::size_t max_length)
      : pipespec_frame_sink{compare},
        subject_(subject),
        theirs_(subject.table().framer.create(to_c(order), max_length), subject.table().framer.destroy),
        ours_(order, static_cast<std::uint32_t>(max_length)),
        max_length_(max_length) {}

  bool exists() const { return theirs_ != nullptr; }
  bool is_apart_from(const SideBySide& other) const { return exists() && theirs_ != other.theirs_; }

  // Empty if the stream goes on. `lent` has the same bytes as `piece`.
  std::optional<Outcome> feed(Bytes piece, Bytes lent, bool is_last) {
    if (ours_status_ != wire::Framer::Status::too_long) {
      ours_.feed(piece);
      ours_status_ = wire::Framer::Status::done;
    }
    const pipespec_status status = subject_.table().framer.feed(theirs_.get(), lent.data(), lent.size(), this);
    Crossing::progress();
    if (status == PIPESPEC_BEYOND_LIMITS) return not_judged();
    if (wrong_) return wrong_;
    const bool has_more = ours_has_packet();
    const bool too_long = ours_status_ == wire::Framer::Status::too_long;
    if (status != PIPESPEC_OK && (!too_long || has_more))
      return unfaithful(fmt::format("the framer returned {} after {} packets", subject_.describe(status), packets_));
    if (has_more) return unfaithful(fmt::format("packet {} is whole, but was not delivered", packets_ + 1));
    if (too_long && is_last && status == PIPESPEC_OK) return let_through();
    return status != PIPESPEC_OK || is_last ? std::optional(Outcome{}) : std::nullopt;
  }

 private:
  static Outcome unfaithful(std::string what) { return broke("framing.framed-faithfully", std::move(what)); }
  Outcome let_through() const {
    return broke("framing.max-length-kept", fmt::format("the framer did not refuse a length of {}, with a limit of {}",
                                                        ours_.header()->length, max_length_));
  }

  bool ours_has_packet() {
    if (ours_status_ == wire::Framer::Status::done) ours_status_ = ours_.next();
    return ours_status_ == wire::Framer::Status::done;
  }

  static void compare(pipespec_frame_sink* sink, std::uint32_t type, const std::uint8_t* body, std::size_t size) {
    auto& self = *static_cast<SideBySide*>(sink);
    if (!self.wrong_) self.wrong_ = self.difference(type, body, size);
  }

  std::optional<Outcome> difference(std::uint32_t type, const std::uint8_t* body, std::size_t size) {
    ++packets_;
    if (!ours_has_packet()) {
      if (ours_status_ == wire::Framer::Status::too_long) return let_through();
      return unfaithful(fmt::format("packet {} was delivered, but the stream has no such packet so far", packets_));
    }
    const wire::Frame& frame = ours_.frame();
    const std::uint32_t word = wire::word_of(frame.header.type);
    if (type != word)
      return unfaithful(fmt::format("packet {}'s type is {:#010x}, not {:#010x}", packets_, type, word));
    if (size != frame.header.length)
      return unfaithful(fmt::format("packet {}'s size is {}, not {}", packets_, size, frame.header.length));
    if (size != 0 && (body == nullptr || !std::equal(body, body + size, frame.body().data())))
      return unfaithful(fmt::format("packet {}'s body has other bytes than the stream", packets_));
    return std::nullopt;
  }

  const Subject& subject_;
  Handle theirs_;
  wire::Framer ours_;
  wire::Framer::Status ours_status_ = wire::Framer::Status::done;
  std::size_t max_length_;
  std::uint64_t packets_ = 0;
  std::optional<Outcome> wrong_;
};

// With its type, a body's bytes differ from its neighbours'.
ByteVector packet_of(wire::PacketType type, std::size_t body_size, ByteOrder order) {
  ByteVector body(body_size);
  for (std::size_t at = 0; at < body_size; ++at)
    body[at] = static_cast<std::uint8_t>(1 + (at % 251) + (wire::word_of(type) >> 16));
  return wire::to_bytes(wire::RawPacket{type, std::move(body)}, order);
}

Framing after_metadata(ByteOrder order, std::size_t max_length) {
  return {wire::to_bytes(generate::specimen(wire::PacketType::metadata, {.text = ""}), order), order, max_length, {}};
}

}  // namespace

Outcome check(const Subject& subject, const Framing& trial) {
  if (!subject.has_framer()) return not_judged();
  const Crossing crossing;
  SideBySide framers(subject, trial.order, trial.max_length);
  if (!framers.exists()) return not_judged();
  // A host has a framer for each client, and feeds them in turn.
  SideBySide bystander(subject, trial.order, usual_max_length);
  const ByteVector other_stream = even_framing(40, 6, 0, trial.order).stream;
  constexpr std::size_t other_piece = 5;
  Bytes other = bystander.is_apart_from(framers) ? Bytes(other_stream) : Bytes();
  Bytes rest = trial.stream;
  for (std::size_t index = 0;; ++index) {
    const Bytes piece = rest.first(std::min(index < trial.pieces.size() ? trial.pieces[index] : SIZE_MAX, rest.size()));
    rest = rest.subspan(piece.size());
    const InputWindow window = input_window(piece.size(), index % 4 == 3 ? Guard::before : Guard::after);
    std::ranges::copy(piece, window.ours.begin());
    if (auto outcome = framers.feed(piece, window.theirs, rest.empty())) return std::move(*outcome);
    std::ranges::fill(window.ours, Dirt().byte);  // it was lent only for the call
    if (other.size() < other_piece) continue;
    if (auto outcome = bystander.feed(other.first(other_piece), other.first(other_piece), false)) {
      for (rules::Finding& finding : outcome->findings)
        finding.message += ", in a second stream that another framer gets five bytes of after each piece";
      return std::move(*outcome);
    }
    other = other.subspan(other_piece);
  }
}

Outcome check(const Subject& subject, const FramerLife& life) {
  if (!subject.has_framer()) return not_judged();
  const Crossing crossing;
  const Framing start = after_metadata(native_order, std::max(life.body_size, usual_max_length));
  SideBySide framers(subject, start.order, start.max_length);
  if (!framers.exists()) return not_judged();
  // The pieces end inside a header and inside a body by turns, so the framer is never empty. Those between are whole.
  constexpr std::ptrdiff_t ahead = 5;
  ByteVector piece;
  for (int count = 0; count < 4; ++count)
    append(piece, packet_of(wire::PacketType::timeline_messages, life.body_size, start.order));
  ByteVector first = start.stream;
  first.insert(first.end(), piece.begin(), piece.begin() + ahead);
  std::ranges::rotate(piece, piece.begin() + ahead);

  std::optional<Outcome> outcome = framers.feed(first, first, false);
  std::uint64_t fed = 0;
  const auto feed = [&] {
    const std::size_t in_body = wire::header_size - ahead + (life.body_size / 2);
    for (const Bytes part : {Bytes(piece).first(in_body), Bytes(piece).subspan(in_body)}) {
      if (!outcome) outcome = framers.feed(part, part, false);
    }
    fed += piece.size();
  };
  const Outcome memory = check_memory_levels_off(1 << 10, calls_that_prove_a_leak, feed);
  for (const Duration end = cpu_time() + std::chrono::seconds(1);
       !outcome && memory.findings.empty() && fed < life.bytes && cpu_time() < end;) {
    for (int turn = 0; turn < 64; ++turn) feed();
  }
  return outcome.value_or(Outcome{memory.findings});
}

Framing even_framing(std::size_t count, std::size_t body_size, std::size_t piece_size, ByteOrder order) {
  Framing framing = after_metadata(order, std::max(body_size, usual_max_length));
  for (std::size_t index = 0; index < count; ++index) {
    const wire::PacketType type = wire::packet_kinds[1 + (index % (std::size(wire::packet_kinds) - 1))].type;
    append(framing.stream, packet_of(type, body_size, order));
  }
  if (piece_size != 0) framing.pieces.assign(framing.stream.size() / piece_size, piece_size);
  return framing;
}

Framing any_framing(generate::Choices& choices) {
  const ByteOrder order = generate::byte_order(choices);
  Framing framing = after_metadata(order, choices.pick<std::size_t>({usual_max_length, 100, 1 << 16, 1 << 20}));
  choices.repeat(4, 64, [&] {
    const wire::PacketType type =
        choices.one_in(8) ? generate::unknown_packet_type(choices) : generate::packet_type(choices);
    append(framing.stream, packet_of(type, choices.size(24, std::min<std::size_t>(framing.max_length, 70'000)), order));
  });
  if (choices.one_in(4)) framing.stream.resize(framing.stream.size() - choices.up_to(12));
  for (const Bytes piece : generate::cut(choices, framing.stream)) framing.pieces.push_back(piece.size());
  return framing;
}

Framing overlong_framing(std::uint32_t length, std::size_t piece_size, ByteOrder order) {
  Framing framing = even_framing(1, 6, piece_size, order);
  // The whole body if it is only a little too long, and with a packet after it.
  ByteVector overlong =
      packet_of(wire::PacketType::directory, std::min<std::size_t>(length, 2 * usual_max_length), order);
  wire::Writer(MutableBytes(overlong).subspan(4), order).u32(length);
  append(framing.stream, overlong);
  append(framing.stream, packet_of(wire::PacketType::ack, 0, order));
  if (piece_size != 0) framing.pieces.resize(framing.pieces.size() + 16, piece_size);
  return framing;
}

}  // namespace pipespec::subject
