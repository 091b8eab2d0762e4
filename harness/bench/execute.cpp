#include "bench/execute.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <filesystem>
#include <system_error>

#include "base/text_lines.h"
#include "process/program.h"

namespace pipespec::bench {

MemoryFile::MemoryFile() : descriptor_(memfd_create("pipespec-bench", MFD_CLOEXEC)) {
  if (!descriptor_) throw std::system_error(errno, std::generic_category(), "cannot make a file in memory");
}

std::string MemoryFile::path() const {
  return fmt::format("/proc/{}/fd/{}", std::filesystem::read_symlink("/proc/self").string(), descriptor());
}

std::string MemoryFile::content() const { return base::read_text(path(), std::string::npos); }

Execution execute(Arguments command, std::optional<int> cpu) try {
  constexpr std::chrono::seconds longest{300};
  const MemoryFile output;
  const MemoryFile errors;
  const auto ending =
      process::Program(std::move(command), {.cpu = cpu, .output = output.descriptor(), .errors = errors.descriptor()})
          .wait(longest);
  Execution execution{output.content(), errors.content()};
  if (!ending) {
    execution.failure = fmt::format("it ran past the limit of {} s", longest.count());
  } else if (ending->is_death()) {
    execution.failure = "it " + describe(*ending);
    if (const auto lines = base::split_lines(execution.errors); !lines.empty())
      *execution.failure += fmt::format(" after printing: {:.300}", lines.back());
  }
  return execution;
} catch (const process::CannotRun& error) {
  return {.failure = error.what()};
}

}  // namespace pipespec::bench
