// The list of what is tried on a subject: sweeps, random inputs, real recordings and long runs.
#pragma once

#include <functional>

#include "subject/trial.h"

namespace pipespec::subject {

// The first inputs of a property, which are the same for every seed.
struct Sweep {
  std::size_t count = 0;
  std::size_t small = 0;  // how many of the first are cheap enough for other properties to use too
  std::function<generate::Tape(std::size_t)> tape{};
  std::function<Trial(generate::Choices&)> draw{};
};

struct Property {
  enum class Needs : std::uint8_t { encoder, decoder, sender, buffer, prepared_encoder, framer, threads, sources };
  enum class Role : std::uint8_t {
    basic,     // the plainest use of an operation
    feature,   // that, and one thing more
    mixture,   // several things at once
    measure,   // each input is dear, so none is shrunk, and the first finding is the last
    sequence,  // other properties' inputs, mixed: only a failure that needs an earlier call is its own
  };

  std::string id;  // such as directory/decode-devices
  Needs needs;
  wire::PacketType type{};
  // Calls no subject, so an input can be made again after it has crashed one.
  std::function<Trial(generate::Choices&)> draw;
  // If not 0, the inputs are this many fixed vectors, and a tape of one index picks among them.
  std::size_t vectors = 0;
  bool sends_nonsense = false;
  Role role = Role::feature;
  std::size_t random_inputs = 1000;
  Sweep sweep{};
  std::vector<std::pair<Needs, wire::PacketType>> sources{};  // with Needs::sources, it needs one of these

  // Puts the sweep before the random inputs, where `draw` reaches it by its tapes.
  void start_with(Sweep first);
  // Makes these its only inputs.
  void use_vectors(std::vector<Trial> trials);

  bool applies_to(const Subject& subject) const;
  // How many inputs a run tries, and the choices behind each.
  std::size_t inputs() const { return vectors != 0 ? vectors : sweep.count + random_inputs; }
  generate::Tape tape_of(std::size_t input, std::uint64_t seed) const;
  Trial trial_of(std::size_t input, std::uint64_t seed) const;
};

// Each input is quick to make and to judge, so these suit a fuzzer too.
std::vector<Property> generated_properties();
std::vector<Property> recorded_properties();
// Sequences, long lives, threads and cost. Some take their inputs from `generated`.
std::vector<Property> lasting_properties(const std::vector<Property>& generated);
// All three, in the order of their ids.
std::vector<Property> all_properties();

// One type for each of a subject's codecs.
inline constexpr wire::PacketType codec_types[] = {
    wire::PacketType::metadata,         wire::PacketType::directory,          wire::PacketType::periodic_selection,
    wire::PacketType::job_selection,    wire::PacketType::timeline_directory, wire::PacketType::timeline_messages,
    wire::PacketType::periodic_capture, wire::PacketType::pre_job_capture,    wire::PacketType::ack};

}  // namespace pipespec::subject
