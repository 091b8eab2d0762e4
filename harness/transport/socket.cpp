#include "transport/socket.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>

namespace pipespec::transport {
namespace {

constexpr int socket_flags = SOCK_NONBLOCK | SOCK_CLOEXEC;

// `attach` is bind or connect. Both sides pass the whole address, so the zeros after the name are part of it.
Result<FileDescriptor> open_socket(std::string_view name, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (name.size() >= sizeof(address.sun_path)) return failure(std::errc::filename_too_long);
  std::ranges::copy(name, &address.sun_path[1]);
  FileDescriptor socket(::socket(AF_UNIX, SOCK_STREAM | socket_flags, 0));
  if (!socket || attach(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0)
    return last_error();
  return socket;
}

Result<std::size_t> count_or_error(ssize_t count) {
  if (count < 0) return last_error();
  return static_cast<std::size_t>(count);
}

}  // namespace

void FileDescriptor::reset(int fd) {
  if (fd_ >= 0) ::close(fd_);
  fd_ = fd;
}

Result<FileDescriptor> listen_on(std::string_view name) {
  auto socket = open_socket(name, ::bind);
  if (socket && ::listen(socket->get(), SOMAXCONN) != 0) return last_error();
  return socket;
}

Result<FileDescriptor> connect_to(std::string_view name) { return open_socket(name, ::connect); }

Result<FileDescriptor> accept_from(const FileDescriptor& listener) {
  FileDescriptor socket(::accept4(listener.get(), nullptr, nullptr, socket_flags));
  if (!socket) return last_error();
  return socket;
}

Result<std::size_t> receive_some(const FileDescriptor& socket, MutableBytes into) {
  return count_or_error(::recv(socket.get(), into.data(), into.size(), MSG_DONTWAIT));
}

Result<std::size_t> send_some(const FileDescriptor& socket, Bytes bytes) {
  return count_or_error(::send(socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL));
}

bool wait_for(std::span<pollfd> descriptors, Duration timeout) {
  using namespace std::chrono_literals;
  timeout = std::clamp<Duration>(timeout, 0s, 24h * 365);  // fits a 32-bit time_t
  const timespec limit{static_cast<time_t>(timeout / 1s), static_cast<long>((timeout % 1s).count())};
  return ::ppoll(descriptors.data(), descriptors.size(), &limit, nullptr) > 0;
}

}  // namespace pipespec::transport
