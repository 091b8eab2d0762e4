// What must hold of a subject's encoders and decoders. A stray access does not come back as a finding: it faults.
#pragma once

#include "generate/edges.h"
#include "subject/outcome.h"
#include "subject/subject.h"

namespace pipespec::subject {

// What a value from a sweep stands for.
struct Edge {
  std::string_view dimension;
  generate::Dimension::Kind kind;
  std::uint64_t value;
};

// A legal packet decodes to its value.
struct Decoding {
  Input input;
  wire::Packet value;
  bool old_layout = false;
  std::optional<Edge> edge{};
};
Outcome check(const Subject& subject, const Decoding& trial);

// Any bytes give an error, or a value that can be read.
struct Damaged {
  Input input;
};
Outcome check(const Subject& subject, const Damaged& trial);

// What an encoder writes breaks no rule, and our decoder finds the value in it.
struct Encoding {
  wire::Packet value;
  ByteOrder order = native_order;
  bool through_buffer = false;  // with prepare() and send()
  bool prepared = false;        // with prepare() and encode_prepared()
  std::optional<Edge> edge{};
};
Outcome check(const Subject& subject, const Encoding& trial);
// The judgement alone, for output that `trial` or its like has given.
Outcome judge_output(const EncodeResult& result, const Encoding& trial);
// Enough for any sensible placement, and for a subject that reserves a fixed size.
std::size_t ample_room(const wire::Packet& value);

// No byte of the output is left as memory had it: in the room, the heap, the stack, or from an earlier packet.
struct EveryByte {
  Encoding encoding;
};
Outcome check(const Subject& subject, const EveryByte& trial);

// An encoder refuses a list of 65,536 where the count has 16 bits.
struct TooMany {
  wire::PacketType type;  // metadata or a directory
  ByteOrder order;
};
Outcome check(const Subject& subject, const TooMany& trial);

// An encoder with less room than it used before says so, or writes a right packet that fits.
struct Cramped {
  wire::Packet value;
  ByteOrder order = native_order;
  std::size_t shortfall = 0;  // in bytes; 0 leaves exactly the room that it used
  bool prepared = false;
};
Outcome check(const Subject& subject, const Cramped& trial);

// The value of a packet that can be read, and by itself breaks no rule of either level. Or else the field or the rule.
std::expected<wire::Packet, std::string_view> legal_value(const Input& input);

// For a fuzzer's own bytes, with their legal_value() or null: if the decoder gives a value, it is sound, and the same.
Outcome decodes_like_ours(const Subject& subject, const Input& input, const wire::Packet* legal);

}  // namespace pipespec::subject
