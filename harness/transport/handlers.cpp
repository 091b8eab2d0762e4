#include "transport/handlers.h"

#include <algorithm>

namespace pipespec::transport {

void Handlers::dispatch(const wire::Frame& frame, std::span<const wire::PacketVersion> table) const {
  const auto listed = std::ranges::find(table, frame.header.type, &wire::PacketVersion::type);
  const std::uint32_t major = wire::major_of(listed != table.end() ? listed->version : wire::current_version);
  for (const auto& [packet, handler] : entries_) {
    if (!packet || (packet->type == frame.header.type && wire::major_of(packet->version) == major)) handler(frame);
  }
}

void Handlers::extend(std::vector<wire::PacketVersion>& table) const {
  const std::ptrdiff_t given = std::ssize(table);
  for (const auto& [packet, handler] : entries_) {
    if (!packet) continue;
    const auto listed = std::ranges::find(table, packet->type, &wire::PacketVersion::type);
    if (listed == table.end()) {
      table.push_back(*packet);
    } else if (listed - table.begin() >= given) {
      listed->version = std::max(listed->version, packet->version);
    }
  }
}

}  // namespace pipespec::transport
