// Runs a program to its end.
#pragma once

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

struct Execution {
  std::string output;
  std::string errors;
  std::optional<std::string> failure;  // how it ended, with the last line that it printed, unless with status 0
};

inline constexpr unsigned max_run_seconds = 300;

Execution execute(Arguments command, std::optional<int> cpu = std::nullopt);

}  // namespace pipespec::bench
