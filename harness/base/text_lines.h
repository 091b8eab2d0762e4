// The lines of a file that people write: scripts, known failures and transcripts.
#pragma once

#include <charconv>
#include <expected>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace pipespec::base {

// A mistake in such a file. The line counts from 1; 0 stands for the whole file.
struct TextError {
  std::size_t line = 0;
  std::string message;

  // "FILE:LINE: MESSAGE"
  std::string in(std::string_view file) const;
};

// The lines of what a program wrote, without their line feeds.
std::vector<std::string_view> split_lines(std::string_view text);

// Splits at white space, and stops at a word that starts with '#'. Skips a byte order mark.
std::vector<std::string_view> words_of(std::string_view line);

struct TextLine {
  std::size_t number;
  std::vector<std::string_view> words;
};

inline constexpr std::size_t max_text_file_size = 16 << 20;

// The lines that have words, whatever the line ends. Refuses UTF-16, other binary data, and a file past the limit.
std::expected<std::vector<TextLine>, TextError> lines_of(std::string_view text);

// Stops reading once the file is larger than `limit`. Throws std::system_error, naming the path.
std::string read_text(const std::string& path, std::size_t limit = max_text_file_size);

// Decimal, or hexadecimal after 0x.
std::optional<std::uint64_t> parse_number(std::string_view word);
std::optional<ByteVector> parse_hex(std::string_view word);
std::string to_hex(Bytes bytes);

}  // namespace pipespec::base
