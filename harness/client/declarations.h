// The timeline's lasting structure, kept as the packets that declare it.
#pragma once

#include <utility>

#include "wire/timeline_message.h"

namespace pipespec::client {

// Takes memory in proportion to what has not ended.
class Declarations {
 public:
  explicit Declarations(ByteOrder order) : order_(order) {}

  std::size_t size() const { return packets_.size(); }

  // `packet` has one message, which refers only to earlier ones.
  void add(Bytes packet) { append(packets_, packet); }
  // Ends whatever refers to `guid` too. Returns how many declarations were forgotten before take_new() had given them.
  std::uint64_t end(wire::Guid guid);

  // The packets that it has not given yet, valid until the next call of any kind.
  Bytes take_new() { return Bytes(packets_).subspan(std::exchange(taken_, packets_.size())); }
  // Makes all that have not ended new again.
  void rewind();

 private:
  std::uint64_t sweep();

  ByteOrder order_;
  ByteVector packets_;
  std::size_t taken_ = 0;
  std::vector<wire::Guid> ended_;  // since the last sweep
  std::size_t size_after_sweep_ = 0;
};

}  // namespace pipespec::client
