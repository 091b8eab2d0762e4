// A file that appears whole or not at all.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>

namespace pipespec::base {

// Makes the directory if it is missing. Throws std::system_error if files cannot be written in it.
void make_output_directory(const std::filesystem::path& path);

// Every method throws std::system_error, naming the path.
class OutputFile {
 public:
  // What becomes of a file that is there, until commit(). A report is removed, so that a run that never finishes does
  // not leave an earlier run's result in its place.
  enum class Earlier : std::uint8_t { removed, kept };

  // Fails now, before any work is done, if the path cannot be written.
  explicit OutputFile(const std::filesystem::path& path, Earlier earlier = Earlier::removed);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text);
  void commit();

 private:
  void open();
  void discard();
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path target_;   // with links followed
  std::filesystem::path partial_;  // empty for a device or a pipe, which is written directly
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace pipespec::base
