// Keeps what a client or a user wrote as plain text, wherever a report puts it.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace pipespec::base {

// Whether the text can stand as it is between quotes, in a terminal and in JSON.
inline bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
}

// Valid UTF-8 on one line, with control characters and invalid bytes written as escapes.
std::string printable(std::string_view text);
std::vector<std::string> printable_lines(std::string_view text);
// The same with its line breaks kept.
std::string printable_block(std::string_view text);

// A command that bash reads back as exactly these words.
std::string shell_command(std::span<const std::string> words);

// "1 case", "2 cases"
std::string counted(std::size_t count, std::string_view noun);

// A client's string in quotes, escaped, and cut short if it is long.
std::string quote(std::string_view text);
// "250 us", "10.1 ms" or "4 s".
std::string duration_text(Duration duration);

}  // namespace pipespec::base
