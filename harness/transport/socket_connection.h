// The connection to a real host.
#pragma once

#include <string>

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

ConnectionFactory socket_connections(std::string_view name = default_socket_name);

}  // namespace pipespec::transport
