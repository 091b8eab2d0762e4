// Any text gives entries or a located error, however its lines end. Entries that are written out read back the same.
#include <fmt/format.h>

#include "oracles.h"

namespace pipespec::fuzz {
namespace {

void fuzz_known_failures(Bytes input) {
  const std::string_view text = as_text(input);
  const auto entries = report::parse_known_failures(text);
  if (const auto saved = as_saved_on_windows(text)) {
    const auto again = report::parse_known_failures(*saved);
    require(entries ? again == *entries : !again && again.error().in("") == entries.error().in(""),
            "line-ends-change-nothing");
  }
  if (!entries) return require_located(entries.error(), text);

  std::string written;
  std::size_t line = 1;
  for (const report::KnownFailure& entry : *entries) {
    written.append(entry.line - std::exchange(line, entry.line), '\n');
    written += fmt::format("{} {}{}", entry.rule->id, entry.cases, entry.flaky ? " flaky" : "");
    if (entry.cases.find_first_of("[\\") == std::string::npos)
      require(report::KnownFailures{"", {entry}}.covers(entry.rule, entry.cases), "covers-its-own-glob");
  }
  require(report::parse_known_failures(written) == *entries, "round-trips", written);
}

const Registration known_failures_target(
    {.name = "known-failures", .format = Format::known_failures, .run = fuzz_known_failures, .max_size = 512});

}  // namespace
}  // namespace pipespec::fuzz
