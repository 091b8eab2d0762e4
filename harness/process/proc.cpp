#include "process/proc.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <cstring>

namespace pipespec::process {

std::optional<ProcessStat> stat_of(pid_t pid) {
  std::array<char, 1024> text{};
  fmt::format_to(text.data(), "/proc/{}/stat", pid);
  const base::FileDescriptor file(open(text.data(), O_RDONLY | O_CLOEXEC));
  const ssize_t size = file ? read(file.get(), text.data(), text.size()) : -1;
  std::string_view rest(text.data(), std::max<ssize_t>(size, 0));
  // The second field is the program's name in brackets, and may hold anything. proc(5) numbers the rest.
  const std::size_t name_end = rest.rfind(") ");
  if (name_end == std::string_view::npos || name_end + 2 >= rest.size()) return std::nullopt;
  rest.remove_prefix(name_end + 2);
  ProcessStat stat{.state = rest.front()};
  for (int field = 3; !rest.empty(); ++field) {
    if (field == 4) std::from_chars(rest.begin(), rest.end(), stat.parent);
    if (field == 24) std::from_chars(rest.begin(), rest.end(), stat.resident_bytes);
    if (field == 52) std::from_chars(rest.begin(), rest.end(), stat.wait_status);
    rest.remove_prefix(std::min(rest.find(' '), rest.size() - 1) + 1);
  }
  stat.resident_bytes *= static_cast<std::size_t>(getpagesize());
  return stat;
}

conversation::Ending ending_of(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return {.status = WEXITSTATUS(wait_status)};
  const char* name = sigabbrev_np(WTERMSIG(wait_status));
  return {.signal = "SIG" + (name != nullptr ? std::string(name) : std::to_string(WTERMSIG(wait_status)))};
}

PeerProcess::PeerProcess(const base::FileDescriptor& socket) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) return;
  pid_ = credentials.pid;
  handle_.reset(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
  gone_at_once_ = !handle_ && errno == ESRCH;
}

bool PeerProcess::ended() const { return gone_at_once_ || (handle_ && base::wait_for(handle_, POLLIN, {})); }

conversation::Ending PeerProcess::ending() const {
  if (const auto stat = stat_of(pid_); stat && stat->state == 'Z') return ending_of(stat->wait_status);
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
