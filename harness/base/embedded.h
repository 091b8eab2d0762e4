// Files compiled into the binary by pipespec_embed() in CMake.
#pragma once

#include <span>
#include <string_view>

namespace pipespec {

struct EmbeddedFile {
  std::string_view name;
  std::string_view content;
};

}  // namespace pipespec
