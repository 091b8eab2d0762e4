// Reads the events of a format 1 transcript as today's.
#pragma once

#include <functional>

#include "conversation/event.h"
#include "conversation/socket_gauge.h"

namespace pipespec::conversation {

class Format1 {
 public:
  // Today's words for a line's words. A name that is not format 1's is left for the reader to refuse.
  std::vector<std::string_view> words_for(std::span<const std::string_view> words);
  // Format 1 had no `filled`: its checker worked that out for a client that the host was pressing.
  bool filled_before(const Event& event);

 private:
  struct Connection {
    SocketGauge gauge;
    std::optional<wire::Framer> commands;
    std::optional<ByteOrder> order;
    bool acked = false;
    bool fast = false;
    std::uint64_t directories_owed = 0;
  };

  ConnectionId connections_ = 0;
  std::string number_ = "1";
  Connection connection_;
};

}  // namespace pipespec::conversation
