// A generator of buffer operations. A plan suits any buffer: a step that does not apply is left out when it runs.
#pragma once

#include "generate/choices.h"

namespace pipespec::generate {

struct BufferStep {
  enum class Operation : std::uint8_t { reserve, commit, read, release };
  Operation operation = Operation::reserve;
  std::size_t size = 0;   // for reserve, the bytes wanted; for commit and release, the bytes to leave out
  std::size_t grant = 0;  // for commit, which of the open grants, modulo their number
};

struct BufferPlan {
  static constexpr std::size_t max_steps = 250;
  std::size_t packet_size = 0;  // the largest packet that the buffer is made for
  std::vector<BufferStep> steps;
};

BufferPlan buffer_plan(Choices& choices);

}  // namespace pipespec::generate
