// Runs a program to its end, and keeps all that it wrote.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace pipespec::bench {

// A file that a child can open by its path, and that nothing leaves behind.
class MemoryFile {
 public:
  MemoryFile();

  int descriptor() const { return descriptor_.get(); }
  std::string path() const;
  std::string content() const;

 private:
  base::FileDescriptor descriptor_;
};

using Arguments = std::vector<std::string>;

struct Execution {
  std::string output;
  std::string errors;
  std::optional<std::string> failure;  // how it ended, with the last line that it printed, unless with status 0
};

Execution execute(Arguments command, std::optional<int> cpu = std::nullopt);

}  // namespace pipespec::bench
