#include "live/socket_session.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/clock.h"

namespace pipespec::live {

void SocketSession::attach(base::FileDescriptor socket) {
  socket_ = std::move(socket);
  session_.on({conversation::EventKind::connected, now()});
}

pollfd SocketSession::interest() const {
  const auto events =
      static_cast<short>((session_.reading() ? POLLIN : 0) | (session_.blocked_on_write() ? POLLOUT : 0));
  return {events != 0 ? socket_.get() : -1, events, 0};
}

void SocketSession::receive() {
  // More than the socket holds, so all that was there is read; and a bound, so a flood cannot keep us here.
  for (int reads = 0; reads < 16 && session_.reading() && !session_.done(); ++reads) {
    const auto size = transport::receive_some(socket_, block_);
    if (!size && size.error() == std::errc::operation_would_block) return;
    if (size.value_or(0) == 0) return session_.on({conversation::EventKind::client_hung_up, now()});
    session_.on({conversation::EventKind::client_bytes, now(), Bytes(block_).first(*size)});
  }
}

bool SocketSession::open() const { return socket_ && !base::wait_for(socket_, POLLRDHUP, {}); }

Time SocketSession::now() const { return base::now(); }

std::optional<std::size_t> SocketSession::write(Bytes bytes) {
  const auto sent = transport::send_some(socket_, bytes);
  if (sent || sent.error() == std::errc::operation_would_block) return sent.value_or(0);
  return std::nullopt;
}

bool SocketSession::drained() const {
  int unread = 0;
  return ioctl(socket_.get(), SIOCOUTQ, &unread) != 0 || unread == 0;
}

void SocketSession::shut(Direction direction) {
  // Even before a close: a child that another thread has just forked may hold a copy of the descriptor for a moment.
  shutdown(socket_.get(), direction == Direction::read ? SHUT_RD : direction == Direction::write ? SHUT_WR : SHUT_RDWR);
  if (direction == Direction::both) socket_.reset();
}

}  // namespace pipespec::live
