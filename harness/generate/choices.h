// The one source of choices that every generator draws from. 0 is always the simplest choice.
#pragma once

#include <initializer_list>
#include <limits>

#include "base/bytes.h"

namespace pipespec::generate {

// The choices that a generator made, in order. Replaying them gives the same value; generate/shrink.h edits them.
using Tape = std::vector<std::uint64_t>;

// The choices behind one element of a list.
struct Stretch {
  std::size_t begin, end;
};

class Choices {
 public:
  // Always makes the simplest choice. So do the others, once their bytes or their tape have run out.
  Choices() = default;
  // The same on every platform.
  static Choices from_seed(std::uint64_t seed);
  // Borrows a fuzzer's or RapidCheck's bytes.
  static Choices from_bytes(Bytes bytes);
  // Borrows the tape.
  static Choices from_tape(std::span<const std::uint64_t> tape);
  // The same choices from a seed or bytes, with made() left empty, which is faster. For what is never shrunk.
  Choices unrecorded() && {
    records_ = false;
    return std::move(*this);
  }

  // From 0 to `max`, evenly.
  std::uint64_t up_to(std::uint64_t max);
  // From 0 to `max`, and often at an end or beside a power of two.
  std::uint64_t edgy(std::uint64_t max);
  template <std::unsigned_integral T>
  T number() {
    return static_cast<T>(edgy(std::numeric_limits<T>::max()));
  }
  // Mostly up to `usual`, sometimes a few hundred, and now and then beside a power of two, or `max`.
  std::size_t size(std::size_t usual, std::size_t max);

  // A bound for something else: nearly always `max`, yet shrinking lowers it like any other choice.
  std::size_t cap(std::size_t max);

  // Never made by chance: 0, unless a tape has it. It lets a tape reach inputs that a seed does not.
  std::uint64_t on_tape(std::uint64_t max);

  bool chance(unsigned times, unsigned out_of);
  bool one_in(unsigned count) { return chance(1, count); }

  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[up_to(options.size() - 1)];
  }

  // Calls `element` about `average` times, and at most `max`. Shrinking can drop any one call.
  void repeat(unsigned average, std::size_t max, std::invocable auto element) {
    for (std::size_t count = 0; count < max; ++count) {
      const std::size_t begin = made_.size();
      if (!chance(average, average + 1)) return;
      element();
      if (records_) stretches_.push_back({begin, made_.size()});
    }
  }

  const Tape& made() const { return made_; }
  const std::vector<Stretch>& stretches() const { return stretches_; }

 private:
  enum class Source : std::uint8_t { tape, seed, bytes };

  std::uint64_t choose(std::uint64_t max, auto fresh);
  std::uint64_t entropy(std::uint64_t max);

  Source source_ = Source::tape;
  bool records_ = true;
  std::span<const std::uint64_t> tape_;
  std::uint64_t state_ = 0;
  Bytes bytes_;
  Tape made_;
  std::vector<Stretch> stretches_;
};

}  // namespace pipespec::generate
