// Encoders that put tables, records and strings anywhere their offsets reach: in any order, with gaps that need not be
// whole words, and with equal strings shared. They share no layout code with wire/'s encoders.
#pragma once

#include "generate/choices.h"
#include "wire/directory_view.h"
#include "wire/metadata.h"

namespace pipespec::generate {

// Moves one piece, counted in the order in which they are laid, so far on that the offset to it is `offset`.
struct Reach {
  std::size_t piece = 0;
  std::size_t offset = 0;
};

// Both return the packet, header included. Choices() packs everything tightly; Choices::from_seed(n) scatters it.
// The counts must fit their fields. Nothing marks a four-word category as one: unless it is packed tightly in a body of
// under 64 KiB, as Arm NN's were, it may make sense as three words too.
ByteVector place(const wire::Directory& directory, ByteOrder order, wire::DirectoryLayout layout, Choices& choices,
                 Reach reach = {});
ByteVector place(const wire::Metadata& metadata, ByteOrder order, Choices& choices, Reach reach = {});

// One of the three mixtures of the 2019 offsets and the 2019 category record.
wire::DirectoryLayout old_layout(Choices& choices);

}  // namespace pipespec::generate
