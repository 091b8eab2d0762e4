// A comparison as a table. Both forms state the verdict.
#pragma once

#include "bench/comparison.h"

namespace pipespec::bench {

std::string as_plain_text(const Comparison& comparison);

// For a pull request: what needs no attention is folded away.
std::string as_markdown(const Comparison& comparison);

}  // namespace pipespec::bench
