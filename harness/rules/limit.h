#pragma once

#include <stdexcept>

namespace pipespec::rules {

// The input is legal as far as it was read, but past one of pipespec's own limits, so there is no verdict.
struct LimitExceeded : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace pipespec::rules
