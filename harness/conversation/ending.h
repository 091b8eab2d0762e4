// How a program ended.
#pragma once

#include <optional>
#include <string>

namespace pipespec::conversation {

struct Ending {
  std::string signal;         // such as "SIGABRT"; empty if it exited
  std::optional<int> status;  // if it exited; with no signal either, nobody could see how it ended
  std::string output;         // the end of what it printed, as it printed it
  bool operator==(const Ending&) const = default;

  bool is_death() const { return !signal.empty() || status.value_or(0) != 0; }
};

// "was killed by SIGABRT", "exited with status 3" or "ended".
std::string describe(const Ending& ending);

}  // namespace pipespec::conversation
