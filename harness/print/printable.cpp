#include "print/printable.h"

#include <fmt/format.h>

namespace pipespec::print {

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

}  // namespace pipespec::print
