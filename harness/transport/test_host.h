// For tests: a host that does only what the test tells it to. While the test does not read, the host stalls.
#pragma once

#include "base/descriptor.h"
#include "transport/socket_connection.h"
#include "wire/packet.h"

namespace pipespec::transport {

// Waits end as soon as the thing happens. They throw std::runtime_error if it cannot, or has not after `patience`.
class TestHost {
 public:
  explicit TestHost(Duration patience = std::chrono::seconds(30));

  // Connections to this host, whose socket name is its own. They are refused except between listen() and go_away().
  ConnectionFactory connections() const { return socket_connections(name_); }
  void listen();
  void go_away();

  // Listens, leaves the current client, and takes the next that sends its metadata.
  wire::Metadata accept();
  // accept(), the ack, and the directory that follows it.
  wire::Directory handshake();
  void hang_up() { socket_.reset(); }
  // For shutdown(), and for bytes that are no packet.
  const base::FileDescriptor& socket() const { return socket_; }

  void send(const wire::Packet& packet);
  void send(wire::PacketType bare_command) { send(wire::RawPacket{bare_command, {}}); }

  // The client's next packet; empty if it has hung up.
  std::optional<wire::Packet> next();
  // Skips packets until one is a `Packet`.
  template <class Packet>
  Packet wait_for() {
    const Time deadline = deadline_from_now();
    while (auto packet = next_before(deadline)) {
      if (auto* wanted = std::get_if<Packet>(&*packet)) return std::move(*wanted);
    }
    throw std::runtime_error("the client hung up");
  }

 private:
  Time deadline_from_now() const;
  std::optional<wire::Packet> next_before(Time deadline);

  Duration patience_;
  std::string name_;
  base::FileDescriptor listener_;
  base::FileDescriptor socket_;
  ByteVector input_;
  wire::Framer framer_;
  wire::PacketDecoder decoder_;
};

}  // namespace pipespec::transport
