#include "process/peer.h"

#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "process/proc.h"

namespace pipespec::process {

pid_t peer_of(const base::FileDescriptor& socket) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  return getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0 ? credentials.pid : 0;
}

PeerProcess::PeerProcess(const base::FileDescriptor& socket) : pid_(peer_of(socket)) {
  // SO_PEERPIDFD, of Linux 6.5, reaches into another PID namespace too. Debian 12's headers are too old to have it.
  constexpr int peer_pidfd = 77;
  int handle = -1;
  socklen_t size = sizeof handle;
  if (getsockopt(socket.get(), SOL_SOCKET, peer_pidfd, &handle, &size) != 0)
    handle = static_cast<int>(syscall(SYS_pidfd_open, pid_, 0));
  handle_.reset(handle);
  if (const auto stat = stat_of(pid_)) started_ = stat->started;
}

bool PeerProcess::ended() const {
  if (handle_) return base::wait_for(handle_, POLLIN, {});
  if (const auto stat = stat_of(pid_)) return stat->ended() || stat->started != started_;
  return pid_ != 0 && kill(pid_, 0) != 0 && errno == ESRCH;
}

conversation::Ending PeerProcess::ending() const {
  // /proc shows 0 as the status of a process that we may not inspect, and that must not read as a clean exit.
  const auto may_inspect = [&] { return geteuid() == 0 || kill(pid_, 0) == 0; };
  if (const auto stat = stat_of(pid_); stat && stat->ended() && stat->started == started_ && may_inspect())
    return ending_of(stat->wait_status);
  // struct pidfd_info and PIDFD_GET_INFO of <linux/pidfd.h>, which Debian 12's headers are too old to have.
  constexpr std::uint64_t exit_wanted = 8;
  struct {
    std::uint64_t mask = exit_wanted;
    std::array<std::uint32_t, 13> other{};
    std::int32_t wait_status = 0;
  } info;
  const bool told = ioctl(handle_.get(), _IOWR(0xff, 11, decltype(info)), &info) == 0 && (info.mask & exit_wanted) != 0;
  return told ? ending_of(info.wait_status) : conversation::Ending{};
}

}  // namespace pipespec::process
