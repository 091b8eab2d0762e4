// Text that the gate and the history both read or print.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pipespec::bench {

std::string read_whole(const std::string& path);

// Without their ends.
std::vector<std::string_view> lines_of(std::string_view text);

// "12.3 ns", "1.05 ms"
std::string time_text(double nanoseconds);

// "+5.1%"
std::string percent_text(double change);

}  // namespace pipespec::bench
