// Keeps a short, readable account of a conversation however long it runs.
#pragma once

#include <map>

#include "conversation/event.h"
#include "rules/outcome.h"
#include "wire/framer.h"

namespace pipespec::host {

class ExchangeLog {
 public:
  void on_event(const conversation::Event& event);
  void on_packet(wire::Sender sender, const wire::Frame& frame);
  const std::vector<rules::Exchanged>& lines() const { return lines_; }

 private:
  std::string label() const;
  void add(wire::Sender sender, std::string what, std::uint64_t number = 0, Bytes bytes = {});

  std::vector<rules::Exchanged> lines_;
  std::optional<Time> first_time_;
  wire::Sender played_ = wire::Sender::host;
  conversation::ConnectionId connection_ = 1;
  std::map<conversation::ConnectionId, std::uint64_t> packets_;  // of the side under test
  Time now_{};
};

}  // namespace pipespec::host
