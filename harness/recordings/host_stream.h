// A host's bytes by themselves. The rules are for clients, so all that is asked of these is whole, readable packets.
#pragma once

#include "rules/findings.h"

namespace pipespec::recordings {

class HostStream {
 public:
  // Without an order, it learns one from the first packet.
  explicit HostStream(std::optional<ByteOrder> order = std::nullopt) : framer_(order) {}

  // `bytes` must stay valid until next() has returned null.
  void feed(Bytes bytes) { framer_.feed(bytes); }
  const wire::Frame* next();
  // The stream ends here.
  void finish();

  std::uint64_t packets() const { return packets_; }
  const std::vector<rules::Finding>& findings() const { return findings_.all(); }

 private:
  void enter_unfinished();

  wire::Framer framer_;
  rules::Findings findings_;
  std::uint64_t packets_ = 0;
  bool lost_ = false;
};

}  // namespace pipespec::recordings
