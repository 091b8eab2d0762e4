// Runs a program to its end.
#pragma once

#include <expected>
#include <optional>
#include <string>
#include <vector>

namespace pipespec::bench {

// A file that a child can open by its path, and that nothing leaves behind.
class MemoryFile {
 public:
  MemoryFile();
  ~MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  int descriptor() const { return descriptor_; }
  std::string path() const;
  std::string content() const;

 private:
  int descriptor_;
};

using Arguments = std::vector<std::string>;

struct Printed {
  std::string output;
  std::string errors;
};

inline constexpr unsigned max_run_seconds = 300;

// The error says how the program ended, with the last line that it printed.
std::expected<Printed, std::string> execute(Arguments command, std::optional<int> cpu = std::nullopt);

}  // namespace pipespec::bench
