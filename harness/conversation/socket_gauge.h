// Tells from one read whether the sender's socket may have been full. Linux does not say, so this follows its accounts.
#pragma once

#include "wire/framer.h"

namespace pipespec::conversation {

class SocketGauge {
 public:
  // Takes every read in turn. `on_packet` gets each whole packet.
  template <class OnPacket>
  bool nearly_full(Bytes read, OnPacket on_packet) {
    std::size_t charged = charge_for_a_byte * read.size();
    for (framer_.feed(read); framer_.next() == wire::Framer::Status::done; charged += charge_for_a_write)
      on_packet(framer_.frame());
    return charged >= half_a_socket;
  }

 private:
  // Each write is rounded up to a power of two, and has a record of its own.
  static constexpr std::size_t charge_for_a_byte = 2;
  static constexpr std::size_t charge_for_a_write = 1024;
  // Of net.core.wmem_default. Half, since a sender may write a header and its body apart.
  static constexpr std::size_t half_a_socket = 104 << 10;

  wire::Framer framer_;
};

}  // namespace pipespec::conversation
