// Routes packets to functions by their type and version.
#pragma once

#include <functional>

#include "wire/framer.h"
#include "wire/metadata.h"

namespace pipespec::transport {

class Handlers {
 public:
  // The frame is valid during the call only.
  using Handler = std::function<void(const wire::Frame&)>;

  // For packets of `type` whose major version is that of `version`.
  void add(wire::PacketType type, Handler handler, std::uint32_t version = wire::current_version) {
    entries_.push_back({wire::PacketVersion{type, version}, std::move(handler)});
  }
  void add_for_all(Handler handler) { entries_.push_back({std::nullopt, std::move(handler)}); }

  // Calls each handler that matches, in the order they were added. A packet does not carry its version: the stream's
  // version table gives it, and one that is not listed there is taken as current.
  void dispatch(const wire::Frame& frame, std::span<const wire::PacketVersion> table) const;

  // Appends each handled type that `table` lacks, with the highest version handled.
  void extend(std::vector<wire::PacketVersion>& table) const;

 private:
  struct Entry {
    std::optional<wire::PacketVersion> packet;
    Handler handler;
  };
  std::vector<Entry> entries_;
};

}  // namespace pipespec::transport
