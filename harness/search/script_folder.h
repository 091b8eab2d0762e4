// The folder that takes each finding's script.
#pragma once

#include <filesystem>
#include <string>

namespace pipespec::search {

class ScriptFolder {
 public:
  // Throws std::system_error now, and not at the first finding, if it cannot be written.
  explicit ScriptFolder(std::filesystem::path path);
  ScriptFolder(const ScriptFolder&) = delete;
  ScriptFolder& operator=(const ScriptFolder&) = delete;
  // Removes the folder if it made it, and nothing was saved.
  ~ScriptFolder();

  // Returns the first path that is free, or that has this very text already. Throws std::system_error, and then leaves
  // no file behind.
  std::string save(std::string name, const std::string& text) const;

 private:
  std::filesystem::path path_;
  bool made_;
};

}  // namespace pipespec::search
