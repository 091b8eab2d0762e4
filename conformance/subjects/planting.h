// Ways to change one operation of the reference subject.
#pragma once

#include "planted.h"
#include "subject/reference.h"
#include "subject/values.h"

namespace pipespec::planted {

using subject::order_from_c;

inline const pipespec_codec& sound_codec(std::uint32_t type) {
  return subject::reference_subject().codecs[*subject::kind_of(wire::PacketType{type})];
}
inline const pipespec_buffer& sound_buffer() { return subject::reference_subject().buffer; }

inline Bytes body_of(const pipespec_input* input) { return {input->body, input->size}; }
inline std::uint32_t unchecked_word(const std::uint8_t* at, ByteOrder order) {
  return wire::Record<4>(at, order).u32<0>();
}
inline void set_word(MutableBytes packet, std::size_t at, std::uint64_t value, ByteOrder order) {
  wire::Writer(packet.subspan(at), order).u32(value);
}

// An encoder that changes its value first.
template <class Value, void (*Spoil)(Value&)>
pipespec_status encode_spoilt(const pipespec_packet* value, pipespec_order order, std::uint8_t* out, std::size_t room,
                              std::size_t* written) {
  wire::Packet packet = subject::from_c(*value);
  Spoil(std::get<Value>(packet));
  return sound_codec(value->type).encode(subject::CPacket(packet).get(), order, out, room, written);
}

// An encoder that changes its bytes afterwards. `Patch` returns their new size.
template <std::size_t (*Patch)(MutableBytes packet, ByteOrder order)>
pipespec_status encode_patched(const pipespec_packet* value, pipespec_order order, std::uint8_t* out, std::size_t room,
                               std::size_t* written) {
  const pipespec_status status = sound_codec(value->type).encode(value, order, out, room, written);
  if (status == PIPESPEC_OK) *written = Patch({out, *written}, order_from_c(order));
  return status;
}

// A decoder that changes its value before it delivers it.
template <class Value, void (*Spoil)(Value&)>
pipespec_status decode_spoilt(const pipespec_input* input, pipespec_sink* sink) {
  struct Spoiler : pipespec_sink {
    pipespec_sink* next;
  } spoiler{{[](pipespec_sink* self, const pipespec_packet* value) {
              wire::Packet packet = subject::from_c(*value);
              Spoil(std::get<Value>(packet));
              pipespec_sink* next = static_cast<Spoiler*>(self)->next;
              next->deliver(next, subject::CPacket(packet).get());
            }},
            sink};
  return sound_codec(input->type).decode(input, sink != nullptr ? &spoiler : nullptr);
}

// A decoder that does something first, and refuses the packet if that returns false.
template <bool (*Before)(const pipespec_input*)>
pipespec_status decode_after(const pipespec_input* input, pipespec_sink* sink) {
  return Before(input) ? sound_codec(input->type).decode(input, sink) : PIPESPEC_REFUSED;
}

template <pipespec_kind Kind, auto Function>
void as_encoder(pipespec_subject& subject) {
  subject.codecs[Kind].encode = Function;
}
template <pipespec_kind Kind, auto Function>
void as_decoder(pipespec_subject& subject) {
  subject.codecs[Kind].decode = Function;
}

// Those that one input cannot show, or only one at an edge.
std::span<const Defect> subtle_defects();

}  // namespace pipespec::planted
