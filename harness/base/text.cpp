#include "base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/text_lines.h"

namespace pipespec::base {
namespace {

std::string shell_word(const std::string& word) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@%=";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) return word;
  const bool needs_escapes = printable(word) != word;
  std::string quoted = needs_escapes ? "$'" : "'";
  for (const std::uint8_t byte : as_bytes(word)) {
    if (needs_escapes && (byte < ' ' || byte > '~' || byte == '\'' || byte == '\\')) {
      quoted += fmt::format("\\x{:02x}", byte);
    } else {
      quoted += byte == '\'' ? "'\\''" : std::string(1, static_cast<char>(byte));
    }
  }
  return quoted + '\'';
}

}  // namespace

std::string printable(std::string_view text) {
  if (is_plain(text)) return std::string(text);
  // fmt's debug format does the escaping. Quotes and backslashes need none here, so they go around it.
  std::string result;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\"\\"), text.size());
    const std::string quoted = fmt::format("{:?}", text.substr(0, end));
    result.append(quoted, 1, quoted.size() - 2).append(text.substr(end, 1));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return result;
}

std::vector<std::string> printable_lines(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split_lines(text)) lines.push_back(printable(line));
  return lines;
}

std::string printable_block(std::string_view text) { return fmt::format("{}", fmt::join(printable_lines(text), "\n")); }

std::string shell_command(std::span<const std::string> words) {
  std::string command;
  for (const std::string& word : words) command += (command.empty() ? "" : " ") + shell_word(word);
  return command;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 60;
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

std::string duration_text(Duration duration) {
  const double micros = std::chrono::duration<double, std::micro>(duration).count();
  if (micros < 1e3) return fmt::format("{:.3g} us", micros);
  if (micros < 1e6) return fmt::format("{:.3g} ms", micros / 1e3);
  return micros < 1e9 ? fmt::format("{:.3g} s", micros / 1e6) : fmt::format("{:.0f} s", micros / 1e6);
}

}  // namespace pipespec::base
