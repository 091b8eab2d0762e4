// What must hold of a subject's encoders and decoders. A stray access does not come back as a finding: it faults.
#pragma once

#include "subject/outcome.h"
#include "subject/subject.h"

namespace pipespec::subject {

// A legal packet decodes to its value.
struct Decoding {
  Input input;
  wire::Packet value;
  bool old_layout = false;
};
Outcome check(const Subject& subject, const Decoding& trial);

// Any bytes give an error or a value.
struct Damaged {
  Input input;
};
Outcome check(const Subject& subject, const Damaged& trial);

// What an encoder writes breaks no rule, and our decoder finds the value in it.
struct Encoding {
  wire::Packet value;
  ByteOrder order = native_order;
  bool through_buffer = false;  // with prepare() and send()
};
Outcome check(const Subject& subject, const Encoding& trial);

// An encoder with less room than it used before says so, or writes a right packet that fits.
struct Cramped {
  wire::Packet value;
  ByteOrder order = native_order;
  std::size_t shortfall = 0;  // in bytes; 0 leaves exactly the room that it used
};
Outcome check(const Subject& subject, const Cramped& trial);

// The value of a packet that can be read, and by itself breaks no rule of either level.
std::optional<wire::Packet> legal_value(const Input& input);

// For a fuzzer's own bytes: as Damaged, and if they break no rule and both decoders give a value, the two agree.
Outcome decodes_like_ours(const Subject& subject, const Input& input);

}  // namespace pipespec::subject
