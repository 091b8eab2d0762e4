// The list of what is tried on a subject: generated inputs, and fixed ones from real recordings.
#pragma once

#include <functional>

#include "subject/buffer_model.h"
#include "subject/codec_properties.h"

namespace pipespec::subject {

// One input, whose type says what must hold of it.
using Trial = std::variant<Decoding, Damaged, Encoding, Cramped, generate::BufferPlan>;

Outcome check(const Subject& subject, const Trial& trial);
// The input for a report, on a line or two.
std::string describe(const Trial& trial);

struct Property {
  enum class Needs : std::uint8_t { encoder, decoder, sender, buffer };

  std::string id;  // such as directory/decode-devices
  Needs needs;
  wire::PacketType type{};
  // Calls no subject, so an input can be made again after it has crashed one.
  std::function<Trial(generate::Choices&)> draw;
  // If not 0, the inputs are this many fixed vectors, and a tape of one index picks among them.
  std::size_t vectors = 0;
  bool sends_nonsense = false;

  bool applies_to(const Subject& subject) const;
  // How many inputs a run tries, and the choices behind each. The first is the simplest.
  std::size_t inputs() const { return vectors != 0 ? vectors : sends_nonsense ? 5000 : 1000; }
  generate::Tape tape_of(std::size_t input, std::uint64_t seed) const;
  Trial trial_of(std::size_t input, std::uint64_t seed) const;
};

std::vector<Property> generated_properties();
std::vector<Property> recorded_properties();
// Both, in the order of their ids.
std::vector<Property> all_properties();

// "periodic-capture": the first part of a property's id.
std::string_view kind_name(wire::PacketType type);

}  // namespace pipespec::subject
