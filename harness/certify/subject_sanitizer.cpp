#include "certify/subject_sanitizer.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "base/text_lines.h"
#include "process/program.h"
#include "subject/meters.h"

namespace pipespec::certify {
namespace {

constexpr const char* restarted = "PIPESPEC_HAS_SANITIZER";

enum class Sanitizer : std::uint8_t { none, loads_by_itself, must_come_first };

Sanitizer sanitizer_in(const std::string& library) {
  Sanitizer found = Sanitizer::none;
  std::ifstream file(library, std::ios::binary);
  for (std::string symbol; std::getline(file, symbol, '\0');) {
    if (symbol == "__tsan_init" || symbol == "__asan_init") return Sanitizer::must_come_first;
    if (symbol.starts_with("__ubsan_handle_")) found = Sanitizer::loads_by_itself;
  }
  return found;
}

// From a line such as "libtsan.so.2 => /lib/libtsan.so.2 (0x7f00)".
std::string runtime_of(const std::string& library) {
  process::Program ldd(process::Command{"ldd", library.contains('/') ? library : "./" + library});
  const std::string output = ldd.wait(std::chrono::minutes(1)).value_or(conversation::Ending{}).output;
  for (const std::string_view line : base::split_lines(output)) {
    const std::string_view name = line.substr(0, line.find(" => /"));
    if (name == line || !(name.contains("asan") || name.contains("tsan"))) continue;
    return std::string(line.substr(0, line.rfind(" (")).substr(line.find('/')));
  }
  throw std::runtime_error(
      fmt::format("{} was built with a sanitizer, but leads to no library with its runtime: with Clang, link it with "
                  "-shared-libsan -Wl,-rpath,$(clang -print-runtime-dir)",
                  library));
}

// The user's own settings come later, and so win.
void prepend(const char* variable, const std::string& value) {
  const char* old = std::getenv(variable);
  setenv(variable, (old != nullptr ? value + ':' + old : value).c_str(), 1);
}

}  // namespace

void restart_with_sanitizer_of(const std::string& library) {
  const Sanitizer sanitizer = std::getenv(restarted) == nullptr ? sanitizer_in(library) : Sanitizer::none;
  if (sanitizer == Sanitizer::none) return;
  if (sanitizer == Sanitizer::must_come_first && !subject::runs_under_sanitizer())
    prepend("LD_PRELOAD", runtime_of(library));
  // A report must end the child, and a count that is too large must fail as it does without a sanitizer.
  prepend("UBSAN_OPTIONS", "halt_on_error=1");
  prepend("TSAN_OPTIONS", "halt_on_error=1:allocator_may_return_null=1");
  prepend("ASAN_OPTIONS", "detect_leaks=0:allocator_may_return_null=1:quarantine_size_mb=16:print_legend=0");
  setenv(restarted, "1", 1);

  std::ifstream command_line("/proc/self/cmdline", std::ios::binary);
  std::vector<std::string> words;
  for (std::string word; std::getline(command_line, word, '\0');) words.push_back(word);
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  execv("/proc/self/exe", arguments.data());
  throw std::system_error(errno, std::generic_category(), "cannot start again with the subject's sanitizer");
}

}  // namespace pipespec::certify
