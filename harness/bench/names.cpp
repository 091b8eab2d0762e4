#include "bench/names.h"

#include <fmt/format.h>

#include "base/text_lines.h"

namespace pipespec::bench {
namespace {

bool has_setting(std::string_view name, std::string_view setting) {
  return fmt::format("{}/", plain_name(name)).contains(fmt::format("/{}/", setting));
}

}  // namespace

std::string numbered_name(std::string_view name, std::size_t number, std::size_t count) {
  return fmt::format("{} ({} of {})", name, number, count);
}

std::string_view plain_name(std::string_view name) {
  const std::size_t end = name.rfind(" (");
  if (end == std::string_view::npos || !name.ends_with(')')) return name;
  const auto words = base::words_of(name.substr(end + 2, name.size() - end - 3));
  const bool numbered =
      words.size() == 3 && base::parse_number(words[0]) && words[1] == "of" && base::parse_number(words[2]);
  return numbered ? name.substr(0, end) : name;
}

bool uses_real_or_manual_time(std::string_view name) {
  return has_setting(name, "real_time") || has_setting(name, "manual_time");
}

bool has_fixed_iterations(std::string_view name) { return name.contains("/iterations:"); }

bool is_contended(std::string_view name) {
  return name.contains("/contended") || (name.contains("/threads:") && !has_setting(name, "threads:1"));
}

bool may_use_several_cpus(std::string_view name) {
  return is_contended(name) || uses_real_or_manual_time(name) || has_setting(name, "process_time");
}

}  // namespace pipespec::bench
