// Names the fields of a packet, to show beside its bytes.
#pragma once

#include <string>
#include <vector>

#include "wire/framer.h"
#include "wire/timeline_schema.h"

namespace pipespec::print {

struct NamedField {
  std::size_t at;  // from the start of the packet
  std::size_t size;
  std::string name;
  std::string value;  // printable
};

// In order and without overlaps, as far as the packet can be read. What lies between them is padding, a table of
// offsets, or unreadable. `packet` starts at the header, and may be cut short.
std::vector<NamedField> fields_of(Bytes packet, ByteOrder order, const wire::TimelineSchema& schema);

}  // namespace pipespec::print
