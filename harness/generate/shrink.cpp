#include "generate/shrink.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace pipespec::generate {
namespace {

Tape without(Tape tape, Stretch stretch) {
  tape.erase(tape.begin() + static_cast<std::ptrdiff_t>(stretch.begin),
             tape.begin() + static_cast<std::ptrdiff_t>(stretch.end));
  return tape;
}

class Shrinker {
 public:
  Shrinker(Tape tape, const std::function<bool(Choices&)>& fails, std::size_t attempts)
      : best_(std::move(tape)), fails_(fails), attempts_(attempts) {}

  Tape run() {
    if (!attempt(best_)) return best_;
    for (Tape before; before != best_;) {
      before = best_;
      cut_tail();
      drop_elements();
      for (std::size_t at = 0; at < best_.size(); ++at) lower(at);
    }
    return best_;
  }

 private:
  // A tape reads as zeros past its end.
  static Tape trimmed(Tape tape) {
    while (!tape.empty() && tape.back() == 0) tape.pop_back();
    return tape;
  }

  bool attempt(const Tape& candidate) {
    if (tried_.size() >= attempts_ || !tried_.insert(trimmed(candidate)).second) return false;
    Choices choices = Choices::from_tape(candidate);
    if (!fails_(choices)) return false;
    const Tape& made = choices.made();
    if (tried_.size() > 1 && !is_simpler(made, best_)) return false;
    best_ = made;
    stretches_ = choices.stretches();
    std::ranges::sort(stretches_, {}, &Stretch::begin);
    return true;
  }

  void cut_tail() {
    for (std::size_t kept = 0; kept < best_.size(); kept = (2 * kept) + 1) {
      if (attempt(without(best_, {kept, best_.size()}))) return;
    }
  }

  void drop_elements() {
    for (std::size_t index = 0; index < stretches_.size();) {
      if (!attempt(without(best_, stretches_[index]))) ++index;
    }
  }

  // Tries 0, 1, 3, 7 and so on, and bisects below the first that fails.
  void lower(std::size_t at) {
    for (std::uint64_t floor = 0; at < best_.size() && floor < best_[at];) {
      Tape candidate = best_;
      const std::uint64_t value = floor + std::min(floor == 0 ? 0 : floor - 1, (best_[at] - floor) / 2);
      candidate[at] = value;
      if (!attempt(candidate)) floor = value + 1;
    }
  }

  Tape best_;
  std::vector<Stretch> stretches_;
  const std::function<bool(Choices&)>& fails_;
  std::size_t attempts_;
  std::set<Tape> tried_;
};

}  // namespace

Tape shrink(Tape tape, const std::function<bool(Choices&)>& fails, std::size_t attempts) {
  return Shrinker(std::move(tape), fails, attempts).run();
}

std::vector<Tape> edits_of(const Choices& choices) {
  const Tape& tape = choices.made();
  std::vector<Tape> edits;
  for (std::size_t kept = 0; kept < tape.size(); kept = (2 * kept) + 1)
    edits.push_back(without(tape, {kept, tape.size()}));
  for (const Stretch stretch : choices.stretches() | std::views::reverse) edits.push_back(without(tape, stretch));
  // A longer tape waits until the edits above have shortened it, or there would be too many.
  constexpr std::size_t most_lowered = 256;
  for (std::size_t at = 0; at < std::min(tape.size(), most_lowered); ++at) {
    for (std::uint64_t less = tape[at]; less != 0; less /= 2) edits.emplace_back(tape)[at] -= less;
  }
  return edits;
}

bool is_simpler(const Tape& one, const Tape& other) {
  return one.size() != other.size() ? one.size() < other.size() : one < other;
}

}  // namespace pipespec::generate
