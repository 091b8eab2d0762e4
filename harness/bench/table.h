// Times and comparisons as text. Both forms of the table state the verdict.
#pragma once

#include "bench/comparison.h"

namespace pipespec::bench {

// "12.3 ns", "1.05 ms"
std::string time_text(double nanoseconds);
// "+5.1%"
std::string percent_text(double change);

std::string as_plain_text(const Comparison& comparison);

// For a pull request: what needs no attention is folded away.
std::string as_markdown(const Comparison& comparison);

}  // namespace pipespec::bench
