#include "generate/choices.h"

#include <algorithm>

namespace pipespec::generate {

Choices Choices::from_seed(std::uint64_t seed) {
  Choices choices;
  choices.source_ = Source::seed;
  choices.state_ = seed;
  return choices;
}

Choices Choices::from_bytes(Bytes bytes) {
  Choices choices;
  choices.source_ = Source::bytes;
  choices.bytes_ = bytes;
  return choices;
}

Choices Choices::from_tape(std::span<const std::uint64_t> tape) {
  Choices choices;
  choices.tape_ = tape;
  return choices;
}

std::uint64_t Choices::entropy(std::uint64_t max) {
  std::uint64_t value = 0;
  if (source_ == Source::seed) {
    // SplitMix64. The standard engines take longer to seed than a whole input takes to make.
    value = state_ += 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    value ^= value >> 31;
  } else {
    for (std::uint64_t range = max; range != 0 && !bytes_.empty(); range >>= 8) {
      value = (value << 8) | bytes_.front();
      bytes_ = bytes_.subspan(1);
    }
  }
  return value <= max ? value : value % (max + 1);
}

// The tape holds the result and not the entropy behind it, so a smaller entry always means a simpler value.
std::uint64_t Choices::choose(std::uint64_t max, auto fresh) {
  const std::uint64_t replayed = made_.size() < tape_.size() ? tape_[made_.size()] : 0;
  const std::uint64_t choice = std::min(source_ == Source::tape ? replayed : std::uint64_t{fresh()}, max);
  return records_ ? made_.emplace_back(choice) : choice;
}

std::uint64_t Choices::up_to(std::uint64_t max) {
  return choose(max, [&] { return entropy(max); });
}

std::uint64_t Choices::edgy(std::uint64_t max) {
  return choose(max, [&]() -> std::uint64_t {
    switch (entropy(7)) {
      case 0: return 0;
      case 1:
      case 2: return entropy(15);
      case 3: return max;
      case 4: {
        const std::uint64_t power = std::uint64_t{1} << entropy(std::bit_width(max | 1) - 1);
        return power - entropy(1);
      }
      default: return entropy(max);
    }
  });
}

std::size_t Choices::size(std::size_t usual, std::size_t max) {
  return choose(max, [&]() -> std::uint64_t {
    const std::uint64_t rarity = entropy(255);
    if (rarity == 255) return max;
    if (rarity < 252) return entropy(rarity >= 242 ? 300 : usual);
    const std::uint64_t power = std::uint64_t{1} << entropy(std::bit_width(max | 1) - 1);
    return power - 1 + entropy(2);
  });
}

std::size_t Choices::cap(std::size_t max) {
  return choose(max, [&]() -> std::uint64_t { return entropy(15) == 0 ? entropy(63) : max; });
}

std::uint64_t Choices::on_tape(std::uint64_t max) {
  return choose(max, [] { return 0U; });
}

bool Choices::chance(unsigned times, unsigned out_of) {
  return choose(1, [&] { return entropy(out_of - 1) >= out_of - times; }) != 0;
}

}  // namespace pipespec::generate
