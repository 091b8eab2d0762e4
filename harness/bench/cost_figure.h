// From what was seen of a program to a figure, or to the reason why there is none.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace pipespec::bench {

// A stretch of time in which the host said nothing.
struct Spell {
  bool active = false;  // the host had asked for captures or for the timeline
  Time from{};
  Time to{};
  Duration cpu{};        // of all the program's processes
  Duration runnable{};   // that, and the time that its threads waited for a CPU
  double yardstick = 0;  // nanoseconds a wake-up; 0 if it had none
};

// When each capture or event was made, and when it reached us.
struct Stamped {
  Time stamp{};
  Time arrival{};
};

struct Repetition {
  double nanoseconds = 0;
  std::uint64_t count = 1;  // of the captures, events or answers that it stands for
  double yardstick = 0;
  double own_load = 0;    // the cores that the program used in the quiet spells beside it
  double own_demand = 0;  // the same with the time that it waited for them
};

struct CostFigure {
  enum class State : std::uint8_t {
    measured,
    lacking,  // the client does not offer what it takes
    unsure,   // it does, and the figure could not be had
  };

  std::string name;
  std::string meaning;
  double drift = 0;  // how much two runs of one program differ, beyond what the yardstick shows
  State state = State::measured;
  std::string note;
  std::vector<Repetition> repetitions;

  std::vector<double> times() const;
  // Half the width of the 95% interval around their median, in nanoseconds.
  double margin() const;
  // Leaves it with no repetitions.
  void give_up(State why, std::string reason);
};

inline constexpr std::size_t least_repetitions = 5;

// Adds a repetition for each active spell between two quiet ones: the CPU time that it took beyond theirs, for each
// thing made in it. Gives up on the figure if the things cannot be assigned to spells. `things` names them, as in
// "captures".
void add_costs(CostFigure& figure, std::span<const Spell> spells, std::span<const Stamped> made,
               std::string_view things);

// Gives up on a figure whose repetitions are too few or too scattered. Otherwise they are all above 0 afterwards.
void vet(CostFigure& figure);

}  // namespace pipespec::bench
