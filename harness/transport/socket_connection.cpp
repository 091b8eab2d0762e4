#include "transport/socket_connection.h"

#include <sys/socket.h>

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

Result<std::size_t> SocketConnection::read(MutableBytes into, Duration timeout) {
  return when_ready(socket_, POLLIN, timeout, [&] { return receive_some(socket_, into); });
}

Result<std::size_t> SocketConnection::write(Bytes bytes, Duration timeout) {
  return when_ready(socket_, POLLOUT, timeout, [&] { return send_some(socket_, bytes); });
}

// The descriptor stays open until destruction, because another thread may still be using its number.
Result<void> SocketConnection::close() {
  ::shutdown(socket_.get(), SHUT_RDWR);
  return {};
}

ConnectionFactory socket_connections(std::string_view name) {
  return [name = std::string(name)]() -> Connected {
    auto socket = connect_to(name);
    if (!socket) return std::unexpected(socket.error());
    return std::make_unique<SocketConnection>(std::move(*socket));
  };
}

}  // namespace pipespec::transport
