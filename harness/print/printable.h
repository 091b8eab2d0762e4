// Keeps what a client or a user wrote from acting on a terminal.
#pragma once

#include <algorithm>
#include <string>

namespace pipespec::print {

// Whether the text can stand as it is between quotes, in a terminal and in JSON.
inline bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
}

// Valid UTF-8 on one line, with control characters and invalid bytes written as escapes.
std::string printable(std::string_view text);

}  // namespace pipespec::print
