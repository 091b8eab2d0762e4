// Unix stream sockets under the protocol's padded abstract names. Every descriptor is non-blocking and close-on-exec.
#pragma once

#include <poll.h>

#include <expected>
#include <system_error>
#include <utility>

#include "wire/bytes.h"

namespace pipespec::transport {

inline constexpr std::string_view default_socket_name = "gatord_namespace";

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

// A name of more than 107 bytes is filename_too_long; one that is taken is address_in_use.
Result<FileDescriptor> listen_on(std::string_view name = default_socket_name);
// With no host listening: connection_refused.
Result<FileDescriptor> connect_to(std::string_view name = default_socket_name);

// These three never wait: the error is then operation_would_block.
Result<FileDescriptor> accept_from(const FileDescriptor& listener);
// 0 is the end of the stream.
Result<std::size_t> receive_some(const FileDescriptor& socket, MutableBytes into);
// Never raises SIGPIPE.
Result<std::size_t> send_some(const FileDescriptor& socket, Bytes bytes);

// poll(), to the nanosecond. False if the timeout or a signal came first.
bool wait_for(std::span<pollfd> descriptors, Duration timeout);
inline bool wait_for(const FileDescriptor& descriptor, short events, Duration timeout) {
  pollfd one{descriptor.get(), events, 0};
  return wait_for({&one, 1}, timeout);
}

}  // namespace pipespec::transport
