// One input for a subject, whose type says what must hold of it.
#pragma once

#include "subject/cost_properties.h"

namespace pipespec::subject {

using Trial = std::variant<Decoding, Damaged, Encoding, Cramped, generate::BufferPlan, EveryByte, Crowded, Framing,
                           Repeated, Boastful, Growth, CodecLife, BufferLife, FramerLife, BufferThreads, TooMany>;

Outcome check(const Subject& subject, const Trial& trial);
// What must hold of it, as a sentence without its full stop.
std::string_view claim_of(const Trial& trial);
// The input for a report, on a line or two.
std::string describe(const Trial& trial);
// The same call, made once and in the plain way, if the trial adds something to one.
std::optional<Trial> plainer(const Trial& trial);

// The piece of a subject that a trial calls.
struct Part {
  Operation operation;
  std::string_view kind{};  // for a codec's, as kind_name() has it

  std::string name() const;  // such as "directory decoder"
  bool operator==(const Part&) const = default;
};
Part part_of(const Trial& trial);

// "periodic-capture": the first part of a property's id.
std::string_view kind_name(wire::PacketType type);

}  // namespace pipespec::subject
