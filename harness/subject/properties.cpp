#include "subject/properties.h"

#include <algorithm>

namespace pipespec::subject {
namespace {

bool has(const Subject& subject, Property::Needs needs, wire::PacketType type) {
  using enum Property::Needs;
  switch (needs) {
    case encoder: return subject.codec(type).encode != nullptr;
    case decoder: return subject.codec(type).decode != nullptr;
    case sender: return subject.codec(type).send != nullptr;
    case prepared_encoder: return subject.prepared_encoder(type) != nullptr;
    case buffer: return subject.has_buffer();
    case threads: return subject.has_buffer() && subject.table().buffer.thread_safe;
    case framer: return subject.has_framer();
    case sources: return false;
  }
  std::unreachable();
}

// The first is the simplest.
generate::Choices random_choices(std::size_t input, std::uint64_t seed) {
  return input == 0 ? generate::Choices() : generate::Choices::from_seed(std::rotl(seed, 32) + input);
}

}  // namespace

void Property::start_with(Sweep first) {
  if (first.count == 0) return;
  draw = [swept = first.draw, random = std::move(draw)](generate::Choices& choices) {
    return choices.on_tape(1) != 0 ? swept(choices) : random(choices);
  };
  sweep = std::move(first);
}

void Property::use_vectors(std::vector<Trial> trials) {
  vectors = trials.size();
  draw = [all = std::make_shared<const std::vector<Trial>>(std::move(trials))](generate::Choices& choices) {
    return (*all)[choices.up_to(all->size() - 1)];
  };
}

bool Property::applies_to(const Subject& subject) const {
  return has(subject, needs, type) ||
         std::ranges::any_of(sources, [&](auto source) { return has(subject, source.first, source.second); });
}

generate::Tape Property::tape_of(std::size_t input, std::uint64_t seed) const {
  if (vectors != 0) return {input};
  if (input < sweep.count) {
    generate::Tape tape = sweep.tape(input);
    tape.insert(tape.begin(), 1);
    return tape;
  }
  generate::Choices choices = random_choices(input - sweep.count, seed);
  draw(choices);
  return choices.made();
}

Trial Property::trial_of(std::size_t input, std::uint64_t seed) const {
  const bool is_random = vectors == 0 && input >= sweep.count;
  const generate::Tape tape = is_random ? generate::Tape() : tape_of(input, seed);
  generate::Choices choices =
      is_random ? random_choices(input - sweep.count, seed) : generate::Choices::from_tape(tape);
  return draw(choices);
}

std::vector<Property> all_properties() {
  std::vector<Property> all = generated_properties();
  std::ranges::move(lasting_properties(all), std::back_inserter(all));
  std::ranges::move(recorded_properties(), std::back_inserter(all));
  std::ranges::sort(all, {}, &Property::id);
  return all;
}

}  // namespace pipespec::subject
