#include "live/socket_link.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <memory>

#include "base/clock.h"
#include "transport/socket.h"

namespace pipespec::live {
namespace {

// Held up for this long, we may have let even a small socket fill, or one that is written a few bytes at a time.
constexpr Duration held_up = 2 * SocketLink::reading_interval;
// More than a socket holds, so one read takes all that is there.
constexpr std::size_t block_size = 256 << 10;
// A bound, so that a flood cannot keep us from the other connections.
constexpr int most_reads = 16;

}  // namespace

SocketLink::SocketLink(base::FileDescriptor socket, conversation::ConnectionId id, conversation::Side peer)
    : socket_(std::move(socket)), id_(id), peer_(peer), last_read_(base::now()) {}

pollfd SocketLink::interest(const conversation::Actor& actor) const {
  const auto events =
      static_cast<short>((actor.reading(id_) ? POLLIN : 0) | (actor.blocked_on_write(id_) ? POLLOUT : 0));
  return {events != 0 ? socket_.get() : -1, events, 0};
}

void SocketLink::receive(conversation::Actor& actor) {
  // A host answers little, so its reading is the one sign that it serves a client. Closing empties the socket too.
  const int left = unread_ && socket_ ? unread() : -1;
  read_all(actor);
  if (left < 0 || (left != 0 && left >= unread_)) return;
  unread_ = left == 0 ? std::nullopt : std::optional(left);
  actor.on({conversation::EventKind::took, now(), peer_, {}, id_, left});
}

void SocketLink::read_all(conversation::Actor& actor) {
  using enum conversation::EventKind;
  thread_local const auto block = std::make_unique_for_overwrite<std::uint8_t[]>(block_size);
  if (!actor.reading(id_)) last_read_ = now();
  for (int reads = 0; reads < most_reads && socket_ && actor.reading(id_) && !actor.done(); ++reads) {
    const Time looked_before = std::exchange(last_read_, now());
    const auto size = transport::receive_some(socket_, {block.get(), block_size});
    if (!size && size.error() == std::errc::operation_would_block) return;
    const Time arrived = now();
    if (size.value_or(0) == 0) return actor.on({hung_up, arrived, peer_, {}, id_});
    const Bytes read(block.get(), *size);
    const Duration unread_for = arrived - looked_before;
    if (gauge_.nearly_full(read, [](const wire::Frame&) {}) || unread_for >= held_up)
      actor.on({filled, arrived, peer_, {}, id_, unread_for >= held_up ? unread_for.count() : 0});
    actor.on({bytes, arrived, peer_, read, id_});
  }
}

bool SocketLink::open() const { return socket_ && !base::wait_for(socket_, POLLRDHUP, {}); }

Time SocketLink::now() const { return base::now(); }

std::optional<std::size_t> SocketLink::write(Bytes bytes) {
  const auto sent = transport::send_some(socket_, bytes);
  if (sent && peer_ == conversation::Side::host) unread_ = unread();
  if (sent || sent.error() == std::errc::operation_would_block) return sent.value_or(0);
  return std::nullopt;
}

int SocketLink::unread() const {
  int charged = 0;
  return ioctl(socket_.get(), SIOCOUTQ, &charged) == 0 ? charged : 0;
}

bool SocketLink::drained() const { return unread() == 0; }

void SocketLink::shut(Direction direction) {
  if (direction == Direction::at_once) return socket_.reset();
  // Even before a close: a child that another thread has just forked may hold a copy of the descriptor for a moment.
  shutdown(socket_.get(), direction == Direction::read ? SHUT_RD : direction == Direction::write ? SHUT_WR : SHUT_RDWR);
  if (direction != Direction::both) return;
  // Or it would be chance whether a host sees an orderly end, or an error for a command that crossed it.
  for (std::array<std::uint8_t, 4096> rest{};
       peer_ == conversation::Side::host && transport::receive_some(socket_, rest).value_or(0) != 0;) {
  }
  socket_.reset();
}

}  // namespace pipespec::live
