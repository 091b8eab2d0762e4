// Unix stream sockets under the protocol's padded abstract names. Every descriptor is non-blocking and close-on-exec.
#pragma once

#include "base/descriptor.h"

namespace pipespec::transport {

using base::Result;

inline constexpr std::string_view default_socket_name = "gatord_namespace";

// A name of more than 107 bytes is filename_too_long; one that is taken is address_in_use.
Result<base::FileDescriptor> listen_on(std::string_view name = default_socket_name);
// With no host listening: connection_refused.
Result<base::FileDescriptor> connect_to(std::string_view name = default_socket_name);

// These three never wait: the error is then operation_would_block.
Result<base::FileDescriptor> accept_from(const base::FileDescriptor& listener);
// 0 is the end of the stream.
Result<std::size_t> receive_some(const base::FileDescriptor& socket, MutableBytes into);
// Never raises SIGPIPE.
Result<std::size_t> send_some(const base::FileDescriptor& socket, Bytes bytes);

}  // namespace pipespec::transport
