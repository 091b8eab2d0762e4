// The fixed inputs that come before any random one. Each is a short tape, so a failure shrinks to the very edge.
#pragma once

#include "subject/properties.h"

namespace pipespec::subject {

// Each dimension at each of its edges, smallest packets first.
Sweep encoding_sweep(const std::vector<generate::Dimension>& dimensions);
Sweep decoding_sweep(const std::vector<generate::Dimension>& dimensions);
// Each offset of metadata or a directory, at each edge.
Sweep offset_sweep(const wire::Packet& value);
// A specimen with every room that is too small, and each of `encodings` with one byte too few.
Sweep cramped_sweep(wire::PacketType type, const Sweep& encodings);
// A specimen cut at every byte, and with each count, length and offset set to every harmful value.
Sweep damage_sweep(wire::PacketType type);
// The same words, with only the values that claim much.
std::vector<Input> boastful_inputs(wire::PacketType type);

// Each size of buffer and of reservation, and reservations that no buffer can hold.
Sweep buffer_sweep();
// Each size of body and of piece.
Sweep framing_sweep();
// Each length past the limit.
Sweep overlong_sweep();

// All of `first`, and then `second`.
Sweep joined(const Sweep& first, const Sweep& second);

}  // namespace pipespec::subject
