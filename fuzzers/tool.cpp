// pipespec-fuzz-tool: all that is done with the targets without a fuzzing engine, so any compiler can build it.
#include <fmt/format.h>

#include <filesystem>
#include <limits>
#include <set>
#include <utility>

#include "driver/log.h"
#include "target.h"

namespace {

using namespace pipespec;
namespace fs = std::filesystem;

constexpr std::string_view usage = R"(usage: pipespec-fuzz-tool COMMAND
  targets                 each target's name, its longest input and its dictionary
  replay DIR...           runs each target on the files in DIR/TARGET
  known FILE RULE CASE    exits 0 if FILE lists the failure, and 1 if not
  cause TARGET LOG        the rule, the case and the crash site of the failure in a fuzzer's log
  excerpt LOG             the lines of it that say what went wrong
  gist LOG                the first of those, without the values of one input
  cases LOG               the cases that were tried, the latest first)";

int list_targets() {
  constexpr std::string_view dictionaries[] = {"packets", "", "script", "known-failures", "transcript"};
  for (const fuzz::Target& target : fuzz::targets())
    fmt::print("{} {} {}\n", target.name, target.max_size, dictionaries[std::to_underlying(target.format)]);
  return 0;
}

// Each name is printed first, so the last one is that of the input that failed.
int replay(std::span<const std::string> corpora) {
  for (const std::string& corpus : corpora) {
    for (const fs::path& folder : std::set<fs::path>(fs::directory_iterator(corpus), {})) {
      const fuzz::Target& target = fuzz::target_named(folder.filename().string());
      fuzz::options().target = &target;
      if (target.start != nullptr) target.start();
      for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder), {})) {
        fmt::print(stderr, "{}\n", file.string());
        const std::string content = base::read_text(file);
        target.run(ByteVector(content.begin(), content.end()));
      }
    }
  }
  return 0;
}

int is_known(const std::string& file, const std::string& rule_id, const std::string& case_id) {
  const report::KnownFailures known = report::load_known_failures(file);
  const rules::Rule* rule = rules::find_rule(rule_id);
  return rule != nullptr && known.covers(*rule, case_id) ? 0 : 1;
}

std::string read_log(const std::string& file) { return base::read_text(file, std::numeric_limits<int>::max()); }

int print_lines(const std::vector<std::string_view>& lines) {
  for (const std::string_view line : lines) fmt::print("{}\n", line);
  return 0;
}

int print_cause(const std::string& target, const std::string& file) {
  const fuzz::Cause cause = fuzz::cause_in(read_log(file), target);
  fmt::print("{} {} {}\n", cause.rule, cause.case_id, cause.site);
  return 0;
}

int run_command(std::string_view command, std::span<const std::string> words) {
  if (command == "targets" && words.empty()) return list_targets();
  if (command == "replay" && !words.empty()) return replay(words);
  if (command == "known" && words.size() == 3) return is_known(words[0], words[1], words[2]);
  if (command == "cause" && words.size() == 2) return print_cause(words[0], words[1]);
  if (command == "excerpt" && words.size() == 1) return print_lines(fuzz::excerpt_of(read_log(words[0])));
  if (command == "gist" && words.size() == 1) return print_lines({fuzz::gist_of(read_log(words[0]))});
  if (command == "cases" && words.size() == 1) return print_lines(fuzz::cases_in(read_log(words[0])));
  throw std::runtime_error(std::string(usage));
}

}  // namespace

int main(int count, char** arguments) try {
  return run_command(count > 1 ? arguments[1] : "",
                     std::vector<std::string>(arguments + std::min(count, 2), arguments + count));
} catch (const std::runtime_error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
