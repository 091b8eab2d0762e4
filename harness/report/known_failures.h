// Failures that a project knows of, and that do not fail its run for as long as they keep happening.
#pragma once

#include "base/text_lines.h"
#include "rules/catalogue.h"

namespace pipespec::report {

struct KnownFailure {
  rules::RuleId rule;
  std::string cases;  // a glob
  bool flaky = false;
  std::size_t line = 0;

  bool matches(const std::string& case_id) const;
  bool operator==(const KnownFailure&) const = default;
};

struct KnownFailures {
  std::string path;
  std::vector<KnownFailure> entries;

  bool covers(rules::RuleId rule, const std::string& case_id) const;
};

// One entry a line: RULE GLOB [flaky].
std::expected<std::vector<KnownFailure>, base::TextError> parse_known_failures(std::string_view text);

// None for an empty path. Throws std::runtime_error with the file and the line.
KnownFailures load_known_failures(const std::string& path);

bool glob_matches(const std::string& glob, const std::string& text);

}  // namespace pipespec::report
