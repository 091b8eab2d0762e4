#include "base/output_file.h"

#include <unistd.h>

namespace pipespec::base {

void make_output_directory(const std::filesystem::path& path) {
  std::error_code error;
  create_directories(path, error);
  if (!error && access(path.c_str(), W_OK) != 0) error = {errno, std::generic_category()};
  if (error) throw std::system_error(error, "cannot write in " + path.native());
}

OutputFile::OutputFile(const std::filesystem::path& path, Earlier earlier) : path_(path), target_(path) {
  std::error_code ignored;
  const auto status = std::filesystem::status(path, ignored);
  // /dev/stdout may lead to a regular file, which is the shell's to manage.
  if ((exists(status) && !is_regular_file(status)) || path.native().starts_with("/dev/std") ||
      path.native().starts_with("/dev/fd/")) {
    open();
    return;
  }
  if (exists(status)) target_ = canonical(path);
  if (exists(status) && access(target_.c_str(), W_OK) != 0) fail();
  partial_ = target_.native() + ".partial-" + std::to_string(getpid());
  open();
  discard();
  if (earlier == Earlier::removed) std::filesystem::remove(target_);
}

OutputFile::~OutputFile() { discard(); }

void OutputFile::open() {
  file_.reset(partial_.empty() ? std::fopen(path_.c_str(), "ae") : std::fopen(partial_.c_str(), "we"));
  if (!file_) fail();
}

void OutputFile::discard() {
  file_.reset();
  if (!partial_.empty()) unlink(partial_.c_str());
}

void OutputFile::write(std::string_view text) {
  if (!file_) open();
  if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size()) fail();
}

void OutputFile::commit() {
  if (!file_) open();
  if (std::fclose(file_.release()) != 0 || (!partial_.empty() && std::rename(partial_.c_str(), target_.c_str()) != 0))
    fail();
}

void OutputFile::fail() const {
  throw std::system_error(errno, std::generic_category(), "cannot write " + path_.native());
}

}  // namespace pipespec::base
