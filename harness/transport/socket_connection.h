// The connection to a real host.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/descriptor.h"
#include "transport/connection.h"

namespace pipespec::transport {

class SocketConnection final : public Connection {
 public:
  explicit SocketConnection(base::FileDescriptor socket) : socket_(std::move(socket)) {}

  Result<std::size_t> read(MutableBytes into, Duration timeout) override;
  Result<std::size_t> write(Bytes bytes, Duration timeout) override;
  Result<void> close() override;

 private:
  base::FileDescriptor socket_;
};

// Any local user can take a socket's name. A host must run as this program's effective user, as root, or as one of
// these.
struct TrustedUsers {
  std::vector<uid_t> uids;
  bool everyone = false;
};

bool is_trusted(const base::FileDescriptor& socket, const TrustedUsers& trusted);

// Another user's host is sent nothing, and the error is permission_denied.
ConnectionFactory socket_connections(std::string_view name = default_socket_name, TrustedUsers trusted = {});

}  // namespace pipespec::transport
