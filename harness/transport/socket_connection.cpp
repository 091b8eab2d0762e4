#include "transport/socket_connection.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace pipespec::transport {
namespace {

template <class Transfer>
Result<std::size_t> when_ready(const base::FileDescriptor& socket, short events, Duration timeout, Transfer transfer) {
  const auto blocked = [](const auto& result) { return !result && result.error() == std::errc::operation_would_block; };
  auto result = transfer();
  if (blocked(result) && base::wait_for(socket, events, timeout)) result = transfer();
  return blocked(result) ? base::failure(std::errc::timed_out) : result;
}

}  // namespace

bool is_trusted(const base::FileDescriptor& socket, const TrustedUsers& trusted) {
  if (trusted.everyone) return true;
  ucred host{};
  socklen_t size = sizeof(host);
  if (::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &host, &size) != 0) return false;
  return host.uid == 0 || host.uid == ::geteuid() || std::ranges::count(trusted.uids, host.uid) != 0;
}

Result<std::size_t> SocketConnection::read(MutableBytes into, Duration timeout) {
  return when_ready(socket_, POLLIN, timeout, [&] { return receive_some(socket_, into); });
}

Result<std::size_t> SocketConnection::write(Bytes bytes, Duration timeout) {
  return when_ready(socket_, POLLOUT, timeout, [&] { return send_some(socket_, bytes); });
}

// The descriptor stays open until destruction, because another thread may still be using its number.
Result<void> SocketConnection::close() {
  ::shutdown(socket_.get(), SHUT_RDWR);
  // Bytes left unread would reach the host as a reset, and gatord exits on one. No more can come by now.
  std::array<std::uint8_t, 4096> unread{};
  while (receive_some(socket_, unread).value_or(0) != 0) continue;
  return {};
}

ConnectionFactory socket_connections(std::string_view name, TrustedUsers trusted) {
  return [name = std::string(name), trusted = std::move(trusted)]() -> Connected {
    auto socket = connect_to(name);
    if (!socket) return std::unexpected(socket.error());
    if (!is_trusted(*socket, trusted)) return base::failure(std::errc::permission_denied);
    return std::make_unique<SocketConnection>(std::move(*socket));
  };
}

}  // namespace pipespec::transport
