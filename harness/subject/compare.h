// Compares packets by what they mean to a host, and says where two differ.
#pragma once

#include "wire/packet.h"

namespace pipespec::subject {

// Such as `device 0's name is "", not "a"`; empty if they mean the same. These do not count: the order of a table, of
// uids or of samples; repeats that a host drops; empty units for none; a stop as an empty body or as a key of 0; the
// low half of a type word in the version table.
std::optional<std::string> difference(const wire::Packet& got, const wire::Packet& wanted);

// The first few records on one line, such as `device 0 {uid 1, cores 0, name "a"}`.
std::string summary(const wire::Packet& packet);

// The first few, in words of four.
std::string hex(Bytes bytes);

}  // namespace pipespec::subject
