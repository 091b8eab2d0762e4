// Generators of damage, of whole streams, and of ways to cut them.
#pragma once

#include "generate/choices.h"

namespace pipespec::generate {

// Cuts, extends or overwrites a packet's body, in a few places. Words get the values that break offsets and counts.
void damage(Choices& choices, ByteVector& body, ByteOrder order);

// What a client might send: metadata, then packets of any kind, some of them damaged. It may end inside a packet.
ByteVector stream(Choices& choices);

// The pieces borrow from `bytes`, and together make it up.
std::vector<Bytes> cut(Choices& choices, Bytes bytes);

}  // namespace pipespec::generate
