// Defects that show only at an edge, after other calls, on a second thread, or in what a call costs.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <set>

#include "byte_ring.h"
#include "planting.h"
#include "wire/directory_view.h"

namespace pipespec::planted {
namespace {

// Keeps the optimiser from seeing that memory is never used.
void* used(void* memory) {
  asm volatile("" : : "r"(memory) : "memory");
  return memory;
}

// ---- Edges ----

void no_room_for_nul(wire::Metadata& metadata) {
  if (metadata.software_version.size() == 2048) metadata.software_version.pop_back();
}

void count_in_15_bits(wire::Directory& directory) { directory.devices.resize(directory.devices.size() & 0x7fff); }

bool units_offset_has_a_low_half(const pipespec_input* input) {
  const auto view = wire::DirectoryView::open(body_of(input), order_from_c(input->order));
  bool has = true;
  const auto look = [&](const wire::CounterView& c) { has &= !c.units || ((c.units->at - c.at) & 0xffff) != 0; };
  return view && view->visit(Overloaded{look, [](const auto&) {}}) && has;
}

// ---- Sequences ----

pipespec_status decode_with_sticky_error(const pipespec_input* input, pipespec_sink* sink) {
  static bool failed = false;
  if (std::exchange(failed, false)) return PIPESPEC_REFUSED;
  const pipespec_status status = sound_codec(input->type).decode(input, sink);
  failed = status != PIPESPEC_OK;
  return status;
}

pipespec_status encode_keeping_what_did_not_fit(const pipespec_packet* value, pipespec_order order, std::uint8_t* out,
                                                std::size_t room, std::size_t* written) {
  static std::vector<std::uint16_t> pending;
  auto selection = std::get<wire::JobSelection>(subject::from_c(*value));
  if (selection.key) selection.uids.insert(selection.uids.end(), pending.begin(), pending.end());
  const wire::Encoded size = encode(selection, order_from_c(order), {out, room});
  pending.assign(selection.uids.begin(), selection.uids.begin() + (size || selection.uids.empty() ? 0 : 1));
  *written = size.value_or(0);
  return size ? PIPESPEC_OK : PIPESPEC_NO_ROOM;
}

bool count_calls_in_16_bits(const pipespec_input*) {
  static std::uint16_t calls = 0;
  return ++calls != 0;
}

pipespec_status send_keeping_a_short_grant(void* prepared, void* buffer) {
  const pipespec_status status = subject::reference_subject().codecs[PIPESPEC_METADATA].send(prepared, buffer);
  pipespec_span grant{};
  if (status == PIPESPEC_NO_ROOM) sound_buffer().reserve(buffer, 1, &grant);
  return status;
}

pipespec_status send_only_a_header(void* prepared, void* buffer) {
  const pipespec_status status = subject::reference_subject().codecs[PIPESPEC_JOB_CAPTURE].send(prepared, buffer);
  pipespec_span grant{};
  if (status == PIPESPEC_NO_ROOM && sound_buffer().reserve(buffer, 4, &grant)) {
    std::memset(grant.data, 0, grant.size);
    sound_buffer().commit(buffer, &grant, grant.size);
  }
  return status;
}

// ---- The contract ----

bool swap_in_place_and_back(const pipespec_input* input) {
  if (input->order != PIPESPEC_BIG_ENDIAN || input->size < 4) return true;
  auto* word = const_cast<std::uint8_t*>(input->body);
  std::reverse(word, word + 4);
  std::reverse(static_cast<std::uint8_t*>(used(word)), word + 4);
  return true;
}

pipespec_status encode_sorting_its_input(const pipespec_packet* value, pipespec_order order, std::uint8_t* out,
                                         std::size_t room, std::size_t* written) {
  std::ranges::sort(std::span(const_cast<std::uint16_t*>(value->as.selection.uids), value->as.selection.uid_count));
  return sound_codec(value->type).encode(value, order, out, room, written);
}

// Metadata may have gaps, so no rule of the protocol minds what is in the word that this adds.
template <std::uint8_t (*Leftover)(const std::uint8_t* in_room, const pipespec_packet* value)>
pipespec_status encode_with_a_gap(const pipespec_packet* value, pipespec_order order, std::uint8_t* out,
                                  std::size_t room, std::size_t* written) {
  if (room < 4) return PIPESPEC_NO_ROOM;
  const pipespec_status status = sound_codec(value->type).encode(value, order, out, room - 4, written);
  if (status != PIPESPEC_OK) return status;
  std::memset(out + *written, Leftover(out + *written, value), 4);
  *written += 4;
  set_word({out, *written}, 4, *written - wire::header_size, order_from_c(order));
  return status;
}

std::uint8_t left_in_room(const std::uint8_t* in_room, const pipespec_packet*) { return *in_room; }

std::uint8_t left_in_heap(const std::uint8_t*, const pipespec_packet*) {
  auto* scratch = static_cast<std::uint8_t*>(used(std::malloc(700)));
  const std::uint8_t byte = scratch[100];
  std::free(scratch);
  return byte;
}

std::uint8_t left_by_last_packet(const std::uint8_t*, const pipespec_packet* value) {
  static std::uint8_t scratch = 0;
  return std::exchange(scratch, static_cast<std::uint8_t>(value->as.metadata.info.chars[0]));
}

// A decoder that changes the C value, in ways that ours cannot be changed.
template <void (*Spoil)(pipespec_metadata&)>
pipespec_status deliver_spoilt(const pipespec_input* input, pipespec_sink* sink) {
  const auto view = wire::decode_metadata(body_of(input), order_from_c(input->order));
  if (!view) return PIPESPEC_REFUSED;
  const wire::Packet packet = to_model(*view);
  const subject::CPacket converted(packet);
  pipespec_packet value = *converted.get();
  Spoil(value.as.metadata);
  if (sink != nullptr) sink->deliver(sink, &value);
  return PIPESPEC_OK;
}

void subtract_a_nul(pipespec_metadata& metadata) {
  if (metadata.info.size == 0) --metadata.info.size;
}

void deliver_an_offset(pipespec_metadata& metadata) {
  metadata.process_name.chars = reinterpret_cast<const char*>(40);  // NOLINT(performance-no-int-to-ptr)
}

pipespec_status decode_whole_pairs(const pipespec_input* input, pipespec_sink* sink) {
  pipespec_input whole = *input;
  if (whole.size > 8) whole.size -= (whole.size - 8) % 6;
  return sound_codec(input->type).decode(&whole, sink);
}

pipespec_status decode_only_for_a_sink(const pipespec_input* input, pipespec_sink* sink) {
  return sink != nullptr ? sound_codec(input->type).decode(input, sink) : PIPESPEC_OK;
}

pipespec_status encode_with_a_spare_byte(const pipespec_packet* value, pipespec_order order, std::uint8_t* out,
                                         std::size_t room, std::size_t* written) {
  return sound_codec(value->type).encode(value, order, out, std::max<std::size_t>(room, 1) - 1, written);
}

void wrap_the_count(wire::Metadata& metadata) { metadata.packets.resize(metadata.packets.size() & 0xffff); }

// ---- Cost ----

pipespec_status decode_leaking_on_refusal(const pipespec_input* input, pipespec_sink* sink) {
  void* scratch = used(std::malloc(200));
  const pipespec_status status = sound_codec(input->type).decode(input, sink);
  if (status == PIPESPEC_OK) std::free(scratch);
  return status;
}

void intern_for_ever(wire::TimelineMessages& packet) {
  static std::set<std::string> seen;
  for (const wire::Message& message : packet.messages) {
    if (const auto* label = std::get_if<wire::Label>(&message)) seen.insert(label->text + std::string(200, ' '));
  }
}

void forget_to_destroy(void*) {}

void search_for_repeats(wire::Capture& capture) {
  std::vector<wire::Sample> kept;
  for (const wire::Sample sample : capture.samples) {
    if (std::ranges::find(kept, sample.uid, &wire::Sample::uid) == kept.end()) kept.push_back(sample);
  }
  capture.samples = std::move(kept);
}

bool copy_each_description(const pipespec_input* input) {
  const auto view = wire::DirectoryView::open(body_of(input), order_from_c(input->order));
  std::vector<std::string> copies;
  const auto copy = [&](const wire::CounterView& c) { used(copies.emplace_back(c.description.chars).data()); };
  return view && view->visit(Overloaded{copy, [](const auto&) {}});
}

bool allocate_before_checking(const pipespec_input* input) {
  if (input->size < 7) return false;
  const std::size_t count = unchecked_word(input->body + 3, order_from_c(input->order));
  std::free(used(std::calloc(count, sizeof(pipespec_declaration))));
  return true;
}

// Its own limit on the count is far too high, and lies between two powers of four.
bool clear_up_to_a_limit(const pipespec_input* input) {
  constexpr std::size_t limit = 1 << 21, entry_size = 96;
  const std::size_t count = input->size < 7 ? 0 : unchecked_word(input->body + 3, order_from_c(input->order));
  if (count <= limit) used(ByteVector(count * entry_size, 1).data());
  return count <= limit;
}

// ---- The framer, the bare commands and prepared values ----

pipespec_status feed_dropping_a_lone_byte(void* framer, const std::uint8_t* bytes, std::size_t size,
                                          pipespec_frame_sink* sink) {
  return size == 1 ? PIPESPEC_OK : subject::reference_subject().framer.feed(framer, bytes, size, sink);
}

// The place where it joins the parts of a body is never used again.
struct HoardingFramer {
  void* sound;
  wire::Framer own;
  std::deque<ByteVector> parts{};

  static void install(pipespec_subject& subject) {
    static const pipespec_framer& framer = subject::reference_subject().framer;
    subject.framer.create = [](pipespec_order order, std::size_t max_length) -> void* {
      return new HoardingFramer{framer.create(order, max_length), wire::Framer(order_from_c(order))};
    };
    subject.framer.destroy = [](void* self) {
      framer.destroy(std::unique_ptr<HoardingFramer>(static_cast<HoardingFramer*>(self))->sound);
    };
    subject.framer.feed = [](void* opaque, const std::uint8_t* bytes, std::size_t size, pipespec_frame_sink* sink) {
      auto& self = *static_cast<HoardingFramer*>(opaque);
      for (self.own.feed({bytes, size}); self.own.next() == wire::Framer::Status::done;) {
      }
      if (self.own.partial().size() > wire::header_size && size < 1 << 16) self.parts.emplace_back(size);
      return framer.feed(self.sound, bytes, size, sink);
    };
  }
};

void* create_with_room_for_a_header(pipespec_order order, std::size_t max_length) {
  return subject::reference_subject().framer.create(order, max_length + wire::header_size);
}

void always_activate(wire::RawPacket& command) {
  if (command.type == wire::PacketType::deactivate_timeline) command.type = wire::PacketType::activate_timeline;
}

void prepare_by_borrowing(pipespec_subject& subject) {
  using Borrowed = std::pair<pipespec_packet, pipespec_order>;
  pipespec_codec& codec = subject.codecs[PIPESPEC_PERIODIC_SELECTION];
  codec.send = nullptr;
  codec.prepare = [](const pipespec_packet* value, pipespec_order order, void** prepared) -> pipespec_status {
    *prepared = new Borrowed(*value, order);
    return PIPESPEC_OK;
  };
  codec.discard = [](void* prepared) { delete static_cast<Borrowed*>(prepared); };
  subject.encode_prepared[PIPESPEC_PERIODIC_SELECTION] = [](void* prepared, std::uint8_t* out, std::size_t room,
                                                            std::size_t* written) {
    const auto& [value, order] = *static_cast<Borrowed*>(prepared);
    return sound_codec(value.type).encode(&value, order, out, room, written);
  };
}

// clang-format off
constexpr Defect all_subtle_defects[] = {
    {"no-room-for-nul", "metadata/decode", "metadata.decoded-faithfully", as_decoder<PIPESPEC_METADATA, decode_spoilt<wire::Metadata, no_room_for_nul>>},
    {"signed-count", "directory/decode-long-lists", "directory.decoded-faithfully", as_decoder<PIPESPEC_DIRECTORY, decode_spoilt<wire::Directory, count_in_15_bits>>},
    {"offset-in-16-bits", "directory/decode-scattered", "directory.decoded-faithfully", as_decoder<PIPESPEC_DIRECTORY, decode_after<units_offset_has_a_low_half>>},

    {"sticky-error", "job-capture/sequences", "survival.calls-independent", as_decoder<PIPESPEC_JOB_CAPTURE, decode_with_sticky_error>},
    {"keeps-what-did-not-fit", "job-selection/sequences", "survival.calls-independent", as_encoder<PIPESPEC_JOB_SELECTION, encode_keeping_what_did_not_fit>},
    {"call-counter-wraps", "job-capture/decode-long-life", "capture.decoded-faithfully", as_decoder<PIPESPEC_JOB_CAPTURE, decode_after<count_calls_in_16_bits>>},
    {"send-keeps-grant", "metadata/send-without-room", "buffer.sends-whole", [](pipespec_subject& s) { s.codecs[PIPESPEC_METADATA].send = send_keeping_a_short_grant; }},
    {"send-leaves-part", "job-capture/send-without-room", "buffer.sends-whole", [](pipespec_subject& s) { s.codecs[PIPESPEC_JOB_CAPTURE].send = send_only_a_header; }},
    {"position-wraps", "buffer/long-life", "buffer.bytes-kept", ByteRing<std::uint32_t>::plant},
    {"claim-in-two-steps", "buffer/threads", "buffer.thread-safe", ByteRing<std::uint64_t, false>::plant},

    {"swaps-in-place", "periodic-selection/decode", "survival.input-unchanged", as_decoder<PIPESPEC_PERIODIC_SELECTION, decode_after<swap_in_place_and_back>>},
    {"sorts-its-input", "periodic-selection/encode", "survival.input-unchanged", as_encoder<PIPESPEC_PERIODIC_SELECTION, encode_sorting_its_input>},
    {"gap-from-room", "metadata/encode-every-byte", "survival.output-written", as_encoder<PIPESPEC_METADATA, encode_with_a_gap<left_in_room>>},
    {"gap-from-heap", "metadata/encode-every-byte", "survival.output-written", as_encoder<PIPESPEC_METADATA, encode_with_a_gap<left_in_heap>>},
    {"gap-from-last-packet", "metadata/encode-every-byte", "survival.output-written", as_encoder<PIPESPEC_METADATA, encode_with_a_gap<left_by_last_packet>>},
    {"huge-string-size", "metadata/decode", "survival.value-readable", as_decoder<PIPESPEC_METADATA, deliver_spoilt<subtract_a_nul>>},
    {"offset-for-pointer", "metadata/decode", "survival.value-readable", as_decoder<PIPESPEC_METADATA, deliver_spoilt<deliver_an_offset>>},
    {"ragged-accepted", "periodic-capture/decode-damaged", "framing.cut-body-refused", as_decoder<PIPESPEC_PERIODIC_CAPTURE, decode_whole_pairs>},
    {"no-sink-no-checks", "job-capture/decode-damaged", "framing.sink-makes-no-difference", as_decoder<PIPESPEC_JOB_CAPTURE, decode_only_for_a_sink>},
    {"wants-a-spare-byte", "job-capture/encode-without-room", "framing.exact-room-enough", as_encoder<PIPESPEC_JOB_CAPTURE, encode_with_a_spare_byte>},
    {"count-wraps", "metadata/encode-too-many", "framing.too-many-refused", as_encoder<PIPESPEC_METADATA, encode_spoilt<wire::Metadata, wrap_the_count>>},

    {"leaks-on-refusal", "job-selection/memory", "survival.memory-returned", as_decoder<PIPESPEC_JOB_SELECTION, decode_leaking_on_refusal>},
    {"interns-for-ever", "timeline-messages/decode-long-life", "survival.memory-returned", as_decoder<PIPESPEC_TIMELINE_MESSAGES, decode_spoilt<wire::TimelineMessages, intern_for_ever>>},
    {"destroy-leaks", "buffer/memory", "survival.memory-returned", [](pipespec_subject& s) { s.buffer.destroy = forget_to_destroy; }},
    {"quadratic-repeats", "periodic-capture/decode-cost", "survival.time-in-proportion", as_decoder<PIPESPEC_PERIODIC_CAPTURE, decode_spoilt<wire::Capture, search_for_repeats>>},
    {"copies-shared-strings", "directory/decode-shared-offsets", "survival.memory-in-proportion", as_decoder<PIPESPEC_DIRECTORY, decode_after<copy_each_description>>},
    {"allocates-before-checking", "timeline-directory/decode-huge-counts", "survival.memory-in-proportion", as_decoder<PIPESPEC_TIMELINE_DIRECTORY, decode_after<allocate_before_checking>>},
    {"count-limit-too-high", "timeline-directory/decode-huge-counts", "survival.memory-in-proportion", as_decoder<PIPESPEC_TIMELINE_DIRECTORY, decode_after<clear_up_to_a_limit>>},

    {"split-bodies-kept", "framer/long-life", "survival.memory-returned", HoardingFramer::install},
    {"lone-byte-dropped", "framer/pieces", "framing.framed-faithfully", [](pipespec_subject& s) { s.framer.feed = feed_dropping_a_lone_byte; }},
    {"limit-counts-header", "framer/too-long", "framing.max-length-kept", [](pipespec_subject& s) { s.framer.create = create_with_room_for_a_header; }},
    {"deactivation-activates", "commands/encode", "framing.commands-faithful", [](pipespec_subject& s) { s.commands.encode = encode_spoilt<wire::RawPacket, always_activate>; }},
    {"prepare-borrows", "periodic-selection/encode-prepared", "selection.encoded-faithfully", prepare_by_borrowing},
};
// clang-format on

}  // namespace

std::span<const Defect> subtle_defects() { return all_subtle_defects; }

}  // namespace pipespec::planted
