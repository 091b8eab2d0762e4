#include "process/isolation.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>
#include <string>

#include "base/descriptor.h"

namespace pipespec::process {
namespace {

bool write_proc_file(const char* path, std::string_view text) {
  const base::FileDescriptor file(open(path, O_WRONLY | O_CLOEXEC));
  return file && write(file.get(), text.data(), text.size()) >= 0;
}

bool map_to_itself(const char* path, unsigned id) {
  std::array<char, 32> line{};
  return write_proc_file(path, {line.data(), fmt::format_to(line.data(), "{0} {0} 1", id)});
}

bool enter_user_and_network_namespace() {
  const uid_t user = geteuid();
  const gid_t group = getegid();
  return unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0 && write_proc_file("/proc/self/setgroups", "deny") &&
         map_to_itself("/proc/self/uid_map", user) && map_to_itself("/proc/self/gid_map", group);
}

bool raise_loopback() {
  const base::FileDescriptor any(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request{};
  std::ranges::copy(std::string_view("lo"), request.ifr_name);
  request.ifr_flags = IFF_UP;
  return ioctl(any.get(), SIOCSIFFLAGS, &request) == 0;
}

}  // namespace

std::error_code enter_network_namespace() {
  const bool entered = (unshare(CLONE_NEWNET) == 0 || enter_user_and_network_namespace()) && raise_loopback();
  return entered ? std::error_code() : base::last_error().error();
}

bool network_failed(pid_t resident) {
  // Each protocol has a line of names, and then a line of counts. A new namespace counts from 0.
  std::ifstream file(fmt::format("/proc/{}/net/snmp", resident));
  for (std::string names, counts; std::getline(file, names) && std::getline(file, counts);) {
    std::istringstream name_words(names);
    std::istringstream count_words(counts);
    for (std::string name, count; name_words >> name && count_words >> count;) {
      if ((name == "OutNoRoutes" || name == "AttemptFails" || name == "NoPorts") && count != "0") return true;
    }
  }
  return false;
}

}  // namespace pipespec::process
