#include "base/text_lines.h"

#include <fmt/format.h>

#include <boost/algorithm/hex.hpp>
#include <cstdio>
#include <memory>
#include <system_error>

namespace pipespec::base {

std::string TextError::in(std::string_view file) const {
  return line == 0 ? fmt::format("{}: {}", file, message) : fmt::format("{}:{}: {}", file, line, message);
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

std::vector<std::string_view> words_of(std::string_view line) {
  const auto is_space = [](char c) { return c <= ' ' && (c == ' ' || (c >= '\t' && c <= '\r')); };
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  std::vector<std::string_view> words;
  for (auto at = std::ranges::find_if_not(line, is_space); at != line.end() && *at != '#';) {
    const auto end = std::find_if(at, line.end(), is_space);
    words.emplace_back(at, end);
    at = std::find_if_not(end, line.end(), is_space);
  }
  return words;
}

std::expected<std::vector<TextLine>, TextError> lines_of(std::string_view text) {
  if (text.size() > max_text_file_size) {
    return std::unexpected(
        TextError{0, fmt::format("the file is larger than the limit of {} MiB", max_text_file_size >> 20)});
  }
  if (text.contains('\0')) return std::unexpected(TextError{0, "the file is UTF-16 or binary; save it as UTF-8 text"});
  std::vector<TextLine> lines;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    if (auto words = words_of(text.substr(0, end)); !words.empty()) lines.push_back({number, std::move(words)});
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
  return lines;
}

std::string read_text(const std::string& path, std::size_t limit) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string text;
  char block[1 << 16];
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0 && text.size() <= limit) {
    text.append(block, std::fread(block, 1, sizeof block, file.get()));
  }
  if (!file || std::ferror(file.get()) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  return text;
}

std::optional<std::uint64_t> parse_number(std::string_view word) {
  const bool hex = word.starts_with("0x") || word.starts_with("0X");
  if (hex) word.remove_prefix(2);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value, hex ? 16 : 10);
  return error == std::errc() && end == word.end() ? std::optional(value) : std::nullopt;
}

std::optional<ByteVector> parse_hex(std::string_view word) try {
  ByteVector bytes(word.size() / 2);
  boost::algorithm::unhex(word.begin(), word.end(), bytes.data());
  return bytes;
} catch (const boost::algorithm::hex_decode_error&) {
  return std::nullopt;
}

std::string to_hex(Bytes bytes) {
  std::string text(2 * bytes.size(), '0');
  boost::algorithm::hex_lower(bytes.data(), bytes.data() + bytes.size(), text.data());
  return text;
}

}  // namespace pipespec::base
