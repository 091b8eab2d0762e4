// Reads what libFuzzer, a sanitizer and our oracles printed about a failing input.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pipespec::fuzz {

struct Cause {
  std::string rule;
  // A subject's case, or TARGET/SITE for a crash outside one.
  std::string case_id;
  // For a crash, its kind and the first function that is not the runtime's. Empty for a wrong answer.
  std::string site;

  bool operator==(const Cause&) const = default;
};
Cause cause_in(std::string_view log, std::string_view target);

// The oracle's message, or else the top of the sanitizer's.
std::vector<std::string_view> excerpt_of(std::string_view log);

// What a wrong answer's message says, without the values of one input.
std::string gist_of(std::string_view log);

// The cases of a subject that were tried, each once, the latest first.
std::vector<std::string_view> cases_in(std::string_view log);

}  // namespace pipespec::fuzz
