#include "search/script_folder.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/output_file.h"
#include "base/text_lines.h"

namespace pipespec::search {

ScriptFolder::ScriptFolder(std::filesystem::path path)
    : path_(std::move(path)), made_(access(path_.c_str(), F_OK) != 0) {
  base::make_output_directory(path_);
}

ScriptFolder::~ScriptFolder() {
  if (made_) rmdir(path_.c_str());
}

std::string ScriptFolder::save(std::string name, const std::string& text) const {
  std::ranges::replace(name, '/', '-');
  base::make_output_directory(path_);
  for (std::size_t number = 1;; ++number) {
    std::string path = path_ / (name + (number == 1 ? "" : fmt::format("-{}", number)) + ".pipe");
    std::FILE* file = std::fopen(path.c_str(), "wxe");
    if (file == nullptr && errno == EEXIST) {
      if (std::filesystem::is_regular_file(path) && base::read_text(path) == text) return path;
      continue;
    }
    const bool written = file != nullptr && std::fwrite(text.data(), 1, text.size(), file) == text.size();
    if (file != nullptr && std::fclose(file) == 0 && written) return path;
    const int error = errno;
    if (file != nullptr) unlink(path.c_str());
    throw std::system_error(error, std::generic_category(), "cannot write " + path);
  }
}

}  // namespace pipespec::search
