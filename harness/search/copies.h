// How many copies of a program to run at a time.
#pragma once

#include "base/bytes.h"

namespace pipespec::search {

// Conversations mostly sleep, so the number of cores says little. A start needs the processor, and so shows how much
// room is left: the limit rises with each start that is quick, and falls with each that is slow.
class Copies {
 public:
  static constexpr std::size_t most = 128;

  // With 0 the limit adapts; any other number is kept.
  explicit Copies(std::size_t wanted);

  std::size_t limit() const { return limit_; }
  // From the start of a copy to its first connection.
  void on_start(Duration took);

 private:
  bool adapts_;
  std::size_t limit_;
  Duration quickest_ = Duration::max();
};

}  // namespace pipespec::search
