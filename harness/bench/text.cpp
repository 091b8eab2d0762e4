#include "bench/text.h"

#include <fmt/format.h>

#include "base/text_lines.h"

namespace pipespec::bench {

std::string read_whole(const std::string& path) { return base::read_text(path, std::string::npos); }

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

std::string time_text(double nanoseconds) {
  double time = nanoseconds;
  for (const std::string_view unit : {"ns", "µs", "ms"}) {
    if (time < 999.5) return fmt::format("{:.{}f} {}", time, time < 9.995 ? 2 : int{time < 99.95}, unit);
    time /= 1000;
  }
  return fmt::format("{:.2f} s", time);
}

std::string percent_text(double change) { return change < 1000 ? fmt::format("{:+.1f}%", 100 * change) : "+∞"; }

}  // namespace pipespec::bench
