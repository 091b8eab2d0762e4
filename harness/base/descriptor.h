// File descriptors, waiting on them, and the errors of system calls.
#pragma once

#include <poll.h>

#include <expected>
#include <system_error>
#include <utility>

#include "base/bytes.h"

namespace pipespec::base {

// The error is an errno.
template <class T>
using Result = std::expected<T, std::error_code>;

inline std::unexpected<std::error_code> failure(std::errc why) { return std::unexpected(std::make_error_code(why)); }
inline std::unexpected<std::error_code> last_error() { return failure(std::errc{errno}); }

class FileDescriptor {
 public:
  explicit FileDescriptor(int fd = -1) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(other.release()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    reset(other.release());
    return *this;
  }
  ~FileDescriptor() { reset(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  void reset(int fd = -1);

 private:
  int fd_;
};

// poll(), to the nanosecond. False if the timeout or a signal came first.
bool wait_for(std::span<pollfd> descriptors, Duration timeout);
inline bool wait_for(const FileDescriptor& descriptor, short events, Duration timeout) {
  pollfd one{descriptor.get(), events, 0};
  return wait_for({&one, 1}, timeout);
}

}  // namespace pipespec::base
