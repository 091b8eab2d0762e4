#include "base/descriptor.h"

#include <unistd.h>

#include <algorithm>

namespace pipespec::base {

void FileDescriptor::reset(int fd) {
  if (fd_ >= 0) ::close(fd_);
  fd_ = fd;
}

bool wait_for(std::span<pollfd> descriptors, Duration timeout) {
  using namespace std::chrono_literals;
  timeout = std::clamp<Duration>(timeout, 0s, 24h * 365);  // fits a 32-bit time_t
  const timespec limit{static_cast<time_t>(timeout / 1s), static_cast<long>((timeout % 1s).count())};
  return ::ppoll(descriptors.data(), descriptors.size(), &limit, nullptr) > 0;
}

}  // namespace pipespec::base
