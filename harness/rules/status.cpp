#include "rules/status.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace pipespec::rules {

std::string describe(const Layouts& layouts) {
  const struct {
    bool seen;
    std::string_view last_release;
    std::string_view text;
  } traits[] = {
      {layouts.old_capture_type, "19.11", "captures under the timeline directory's type word"},
      {layouts.directory.old_offsets, "2019, as in 19.11 and 20.02", "old directory offsets"},
      {layouts.directory.four_word_category, "2019, as in 19.11 and 20.02", "four-word categories"},
      {layouts.repeated_counter_records, "2019, as in 19.11 and 20.02", "a record for each core"},
      {layouts.no_hardware_version, "2019, as in 19.11 and 20.02", "hardware version at offset 0"},
      {layouts.old_declarations, "20.05", "old timeline declarations"},
      {layouts.short_version_table, "20.05", "the old version table"},
  };
  std::string_view release;
  std::vector<std::string_view> seen;
  for (const auto& trait : traits) {
    if (!trait.seen) continue;
    if (seen.empty()) release = trait.last_release;
    seen.push_back(trait.text);
  }
  return seen.empty() ? "20.08 and later" : fmt::format("{} ({})", release, fmt::join(seen, ", "));
}

}  // namespace pipespec::rules
