#include "conversation/ending.h"

namespace pipespec::conversation {

std::string describe(const Ending& ending) {
  if (!ending.signal.empty()) return "was killed by " + ending.signal;
  return ending.status ? "exited with status " + std::to_string(*ending.status) : "ended";
}

}  // namespace pipespec::conversation
