// Keeps a short, readable account of a conversation however long it runs.
#pragma once

#include "conversation/event.h"
#include "rules/outcome.h"
#include "wire/framer.h"

namespace pipespec::host {

class ExchangeLog {
 public:
  void on_event(const conversation::Event& event);
  void on_packet(wire::Sender sender, const wire::Frame& frame, std::uint64_t number);
  const std::vector<rules::Exchanged>& lines() const { return lines_; }

 private:
  void add(wire::Sender sender, std::string what, std::uint64_t number = 0, Bytes bytes = {});

  std::vector<rules::Exchanged> lines_;
  std::optional<Time> first_time_;
  Time now_{};
};

}  // namespace pipespec::host
