// The length-prefixed strings of directories and timelines.
#pragma once

#include <algorithm>

#include "wire/reader.h"
#include "wire/writer.h"

namespace pipespec::wire {

// A borrowed string. Hosts read one that lacks its NUL, so that is a property here and not an error.
struct Text {
  std::string_view chars;   // without the NUL
  std::uint32_t at = 0;     // where it starts in the body
  bool terminated = false;  // whether its last byte was a NUL
};

inline Text make_text(Bytes stored, std::uint64_t at) {
  if (stored.empty() || stored.back() != 0) [[unlikely]]
    return {as_text(stored), static_cast<std::uint32_t>(at), false};
  return {as_text(stored.first(stored.size() - 1)), static_cast<std::uint32_t>(at), true};
}

// Where the string ends in the body, without and with its padding.
constexpr std::uint64_t end_of(const Text& text) {
  return std::uint64_t{text.at} + 4 + text.chars.size() + (text.terminated ? 1 : 0);
}
constexpr std::uint64_t padded_end_of(const Text& text) { return text.at + round_up_to_word(end_of(text) - text.at); }

inline bool is_padded(const Reader& body, const Text& text) {
  const auto padding = body.bytes(end_of(text), padded_end_of(text) - end_of(text));
  return padding && std::ranges::all_of(*padding, [](std::uint8_t byte) { return byte == 0; });
}

// What a directory or timeline string may hold: 7-bit characters other than NUL.
inline bool is_seven_bit(std::string_view text) {
  std::uint8_t outside = 0;
  for (const std::uint8_t byte : as_bytes(text)) outside |= byte | static_cast<std::uint8_t>(byte - 1);
  return outside < 0x80;
}

// What a category, counter set, unit or declaration may be called.
inline bool is_identifier(std::string_view text) {
  return std::ranges::all_of(text, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
  });
}

}  // namespace pipespec::wire
