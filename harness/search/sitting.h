// One copy of the program, and the conversations that it is given one after another.
#pragma once

#include <stop_token>

#include "search/cause.h"
#include "search/edits.h"

namespace pipespec::search {

// A failure that waits to be examined.
struct Suspect {
  rules::Finding finding;
  Plan plan;                  // in which it showed
  Edits scripts;              // that may repeat it, the likeliest first; the last is all that the program had been sent
  Acts acts;                  // of that
  bool may_be_haste = false;  // whether more patience might have spared the program
  std::size_t copies_it_bore = 0;  // as far as was known then
};

struct Sitting {
  std::vector<Plan> plans;
  double haste = 1;

  // What came of it.
  std::size_t reached = 0;  // how many of the plans were begun; only the last of them may lack a verdict
  rules::Outcome outcome{};
  std::vector<Suspect> suspects{};
  std::optional<Duration> start_took{};
  bool came_back = false;  // the program took a second connection

  // Leaves out the moves that would only run into a known cause. A conversation that lasts past `longest` ends it.
  void hold(const Converse& converse, const Side& side, const KnownCauses& known, Duration longest,
            const std::stop_token& stop);
};

script::Commands commands_of(const Plan& plan);

}  // namespace pipespec::search
