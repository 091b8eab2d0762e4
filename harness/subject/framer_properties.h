// What must hold of a subject's framer: however a stream is cut, each packet comes out whole, as soon as it is whole.
#pragma once

#include "generate/choices.h"
#include "subject/outcome.h"
#include "subject/subject.h"

namespace pipespec::subject {

// The stream may end inside a packet, and may have a header that announces more than `max_length`.
struct Framing {
  ByteVector stream;
  ByteOrder order = native_order;
  std::size_t max_length = 0;
  std::vector<std::size_t> pieces;  // their sizes; what is left goes in one more
};
Outcome check(const Subject& subject, const Framing& trial);

// One framer, fed until its counts of packets and bytes have wrapped, or for a second of CPU time.
struct FramerLife {
  std::size_t body_size;
  std::uint64_t bytes;
};
Outcome check(const Subject& subject, const FramerLife& life);

// Metadata, then `count` packets with bodies of `body_size`, in pieces of `piece_size`.
Framing even_framing(std::size_t count, std::size_t body_size, std::size_t piece_size, ByteOrder order);
// A few packets of any type, cut anywhere.
Framing any_framing(generate::Choices& choices);
// A packet, then a header that announces `length` bytes, and a little of that body.
Framing overlong_framing(std::uint32_t length, std::size_t piece_size, ByteOrder order);
inline constexpr std::size_t usual_max_length = 4096;

}  // namespace pipespec::subject
