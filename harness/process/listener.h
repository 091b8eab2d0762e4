// Taking the host's socket name, and saying why that failed.
#pragma once

#include <stdexcept>

#include "base/descriptor.h"
#include "transport/socket.h"

namespace pipespec::process {

// Nothing can be learnt by going on: the client cannot be started, or the socket's name is taken.
struct CannotRun : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] inline void throw_cannot_listen(std::error_code error,
                                             std::string_view name = transport::default_socket_name) {
  if (error == std::errc::filename_too_long) throw CannotRun("the socket name is longer than the limit of 107 bytes");
  if (error != std::errc::address_in_use) throw CannotRun("cannot listen: " + error.message());
  throw CannotRun("the socket name " + std::string(name) +
                  " is taken: stop the gatord, mock host or other pipespec that holds it");
}

inline base::FileDescriptor listen_as_host(std::string_view name = transport::default_socket_name) {
  auto listener = transport::listen_on(name);
  if (!listener) throw_cannot_listen(listener.error(), name);
  return std::move(*listener);
}

}  // namespace pipespec::process
