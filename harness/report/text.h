// Keeps what a client or a user wrote as plain text, wherever a report puts it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "print/printable.h"

namespace pipespec::report {

using print::printable;
std::vector<std::string> printable_lines(std::string_view text);
// The same with its line breaks kept.
std::string printable_block(std::string_view text);

// A command that bash reads back as exactly these words.
std::string shell_command(std::span<const std::string> words);

// "1 case", "2 cases"
std::string counted(std::size_t count, std::string_view noun);

}  // namespace pipespec::report
