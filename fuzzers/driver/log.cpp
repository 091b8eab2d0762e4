#include "driver/log.h"

#include <algorithm>
#include <initializer_list>
#include <ranges>
#include <regex>

#include "base/text_lines.h"

namespace pipespec::fuzz {
namespace {

constexpr std::string_view failure_mark = "FAILURE: ";
constexpr std::string_view case_mark = "CASE: ";
constexpr std::string_view in_bounds_rule = "survival.subject-in-bounds";
constexpr std::string_view returns_rule = "survival.subject-returns";
// std::regex recurses on each character, and an input that is printed in a line can be long.
constexpr std::size_t longest_line = 4'000;
constexpr std::size_t oracle_lines_shown = 6;
constexpr std::size_t sanitizer_lines_shown = 4;

std::vector<std::string_view> log_lines(std::string_view log) {
  std::vector<std::string_view> lines;
  for (const auto line : std::views::split(log, '\n'))
    lines.push_back(std::string_view(line.begin(), line.end()).substr(0, longest_line));
  return lines;
}

std::string_view word_of(std::string_view line, std::size_t index) {
  const std::vector<std::string_view> words = base::words_of(line);
  return index < words.size() ? words[index] : std::string_view();
}

bool matches(std::string_view text, const std::regex& pattern) {
  return std::regex_search(text.begin(), text.end(), pattern);
}

std::string without(std::string text, std::initializer_list<const char*> patterns) {
  for (const char* pattern : patterns) text = std::regex_replace(text, std::regex(pattern), "");
  return text;
}

// The function in a line of a stack trace, or LIBRARY+OFFSET if it has no name. Empty for the runtime's own.
std::string site_in(std::string_view line) {
  static const std::regex frame_start("^ +#[0-9]+ 0x[0-9a-f]+ +(in )?");
  static const std::regex runtime(
      R"(^(__|fuzzer::|operator |(void |bool )?std::)|explain_fault)"
      R"(|^((mem|str)[a-z]*|malloc|calloc|realloc|free|abort|raise|pause) )"
      R"(|/(libc|libstdc\+\+|libgcc_s|libc\+\+(abi)?)\.so|/include/c\+\+/| (\./)?(nptl|signal|stdlib|string|assert)/)");
  std::match_results<std::string_view::const_iterator> start;
  if (!std::regex_search(line.begin(), line.end(), start, frame_start)) return {};
  const std::string frame = without(start.suffix(), {R"(\(anonymous namespace\)::)"});
  if (matches(frame, runtime)) return {};
  return frame.starts_with('(') ? without(frame, {R"(\).*)", ".*/"})
                                : without(frame, {R"( *(\(| /).*)", "<.*>", ".* "});
}

// From "SUMMARY: AddressSanitizer: heap-buffer-overflow ..." and the like.
std::string_view crash_kind(std::string_view summary) {
  const std::string_view word = word_of(summary, 2);
  if (base::parse_number(word)) return "leak";  // "12 byte(s) leaked"
  if (word == "deadly") return "abort";         // "deadly signal"
  return word == "fuzz" ? "exit" : word;        // "fuzz target exited"
}

}  // namespace

Cause cause_in(std::string_view log, std::string_view target) {
  Cause cause;
  std::string kind;
  std::string function;
  for (const std::string_view line : log_lines(log)) {
    if (line.starts_with(case_mark)) cause.case_id = word_of(line, 1);
    if (line.starts_with(failure_mark) && cause.rule.empty()) {
      cause = {std::string(word_of(line, 1)), std::string(word_of(line, 2))};
      if (cause.rule != in_bounds_rule) return cause;
    }
    if (line.starts_with("SUMMARY: ") && kind.empty()) kind = crash_kind(line);
    if (function.empty()) function = site_in(line);
  }
  const bool strayed = kind.ends_with("buffer-overflow") || kind.ends_with("buffer-underflow");
  if (cause.rule.empty()) cause.rule = strayed && !cause.case_id.empty() ? in_bounds_rule : returns_rule;
  cause.site = (kind.empty() ? "death" : kind) + (function.empty() ? "" : "-in-" + function);
  cause.site = std::regex_replace(cause.site, std::regex("[^-A-Za-z0-9_.:+]"), "_");
  if (cause.case_id.empty()) cause.case_id = std::string(target) + "/" + cause.site;
  return cause;
}

std::vector<std::string_view> excerpt_of(std::string_view log) {
  static const std::regex sanitizer_start("^(==[0-9]*==|AddressSanitizer:)");
  static const std::regex telling(
      R"(ERROR: |runtime error: |Assertion|what\(\)|^Direct leak|^ +#[0-9]+ .* /[^ ]+:[0-9]+)");
  const std::vector<std::string_view> lines = log_lines(log);
  std::vector<std::string_view> excerpt;
  bool after_failure = false;
  for (const std::string_view line : lines) {
    if (after_failure && (matches(line, sanitizer_start) || excerpt.size() == oracle_lines_shown)) break;
    if (line.starts_with(failure_mark)) {
      after_failure = true;
    } else if (after_failure && !line.empty()) {
      excerpt.push_back(line);
    }
  }
  if (!excerpt.empty()) return excerpt;
  for (const std::string_view line : lines) {
    if (excerpt.size() < sanitizer_lines_shown && !line.contains("/include/c++/") && matches(line, telling))
      excerpt.push_back(line);
  }
  return excerpt;
}

std::string gist_of(std::string_view log) {
  const std::vector<std::string_view> excerpt = excerpt_of(log);
  if (excerpt.empty()) return {};
  // Quoted text is a value, but for the subject's own reason, which stands in brackets.
  const std::string unquoted = std::regex_replace(without(std::string(excerpt.front()), {" is .*"}),
                                                  std::regex(R"re((\("([^"\\]|\\.)*")|"([^"\\]|\\.)*")re"), "$1");
  return without(unquoted, {"[^ ]*[0-9][^ ]*"});
}

std::vector<std::string_view> cases_in(std::string_view log) {
  std::vector<std::string_view> cases;
  const std::vector<std::string_view> lines = log_lines(log);
  for (const std::string_view line : std::views::reverse(lines)) {
    if (line.starts_with(case_mark) && std::ranges::find(cases, word_of(line, 1)) == cases.end())
      cases.push_back(word_of(line, 1));
  }
  return cases;
}

}  // namespace pipespec::fuzz
