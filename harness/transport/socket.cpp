#include "transport/socket.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>

namespace pipespec::transport {
namespace {

constexpr int socket_flags = SOCK_NONBLOCK | SOCK_CLOEXEC;

// `attach` is bind or connect. Both sides pass the whole address, so the zeros after the name are part of it.
Result<base::FileDescriptor> open_socket(std::string_view name, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (name.size() >= sizeof(address.sun_path)) return base::failure(std::errc::filename_too_long);
  std::ranges::copy(name, &address.sun_path[1]);
  base::FileDescriptor socket(::socket(AF_UNIX, SOCK_STREAM | socket_flags, 0));
  if (!socket || attach(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0)
    return base::last_error();
  return socket;
}

Result<std::size_t> count_or_error(ssize_t count) {
  if (count < 0) return base::last_error();
  return static_cast<std::size_t>(count);
}

}  // namespace

Result<base::FileDescriptor> listen_on(std::string_view name) {
  auto socket = open_socket(name, ::bind);
  if (socket && ::listen(socket->get(), SOMAXCONN) != 0) return base::last_error();
  return socket;
}

Result<base::FileDescriptor> connect_to(std::string_view name) { return open_socket(name, ::connect); }

Result<base::FileDescriptor> accept_from(const base::FileDescriptor& listener) {
  base::FileDescriptor socket(::accept4(listener.get(), nullptr, nullptr, socket_flags));
  if (!socket) return base::last_error();
  return socket;
}

Result<std::size_t> receive_some(const base::FileDescriptor& socket, MutableBytes into) {
  return count_or_error(::recv(socket.get(), into.data(), into.size(), MSG_DONTWAIT));
}

Result<std::size_t> send_some(const base::FileDescriptor& socket, Bytes bytes) {
  return count_or_error(::send(socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL));
}

}  // namespace pipespec::transport
