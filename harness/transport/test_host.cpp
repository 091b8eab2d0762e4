#include "transport/test_host.h"

#include <unistd.h>

#include <atomic>

#include "base/clock.h"

namespace pipespec::transport {
namespace {

std::string unique_socket_name() {
  static std::atomic<int> hosts = 0;
  return "pipespec-test-host-" + std::to_string(::getpid()) + "-" + std::to_string(++hosts);
}

void wait_or_throw(const base::FileDescriptor& descriptor, short events, Time deadline, const std::string& what) {
  while (base::now() < deadline) {
    if (base::wait_for(descriptor, events, deadline - base::now())) return;
  }
  throw std::runtime_error("timed out waiting for the client to " + what);
}

template <class T>
T value_or_throw(Result<T> result, const char* action) {
  if (!result) throw std::system_error(result.error(), action);
  return std::move(*result);
}

}  // namespace

TestHost::TestHost(Duration patience) : patience_(patience), name_(unique_socket_name()), input_(64 << 10) {}

Time TestHost::deadline_from_now() const { return base::now() + patience_; }

void TestHost::listen() {
  if (!listener_) listener_ = value_or_throw(listen_on(name_), "listen");
}

void TestHost::go_away() {
  listener_.reset();
  hang_up();
}

wire::Metadata TestHost::accept() {
  listen();
  hang_up();
  for (const Time deadline = deadline_from_now();;) {
    wait_or_throw(listener_, POLLIN, deadline, "connect");
    socket_ = value_or_throw(accept_from(listener_), "accept");
    framer_ = wire::Framer();
    decoder_ = wire::PacketDecoder();
    auto first = next_before(deadline);
    if (!first) continue;
    if (auto* metadata = std::get_if<wire::Metadata>(&*first)) return std::move(*metadata);
    throw std::runtime_error("the client's first packet is not its metadata");
  }
}

wire::Directory TestHost::handshake() {
  accept();
  send(wire::PacketType::ack);
  return wait_for<wire::Directory>();
}

void TestHost::send(const wire::Packet& packet) {
  const ByteVector bytes = wire::to_bytes(packet, framer_.order().value_or(native_order));
  const Time deadline = deadline_from_now();
  for (Bytes rest = bytes; !rest.empty();) {
    const auto count = send_some(socket_, rest);
    if (!count && count.error() == std::errc::operation_would_block) {
      wait_or_throw(socket_, POLLOUT, deadline, "read");
    } else {
      rest = rest.subspan(value_or_throw(count, "send"));
    }
  }
}

std::optional<wire::Packet> TestHost::next() { return next_before(deadline_from_now()); }

std::optional<wire::Packet> TestHost::next_before(Time deadline) {
  for (auto status = framer_.next(); status != wire::Framer::Status::done; status = framer_.next()) {
    if (status == wire::Framer::Status::too_long) throw std::runtime_error("the client announced more than 64 MiB");
    wait_or_throw(socket_, POLLIN, deadline, "send a packet");
    const std::size_t count = receive_some(socket_, input_).value_or(0);
    if (count == 0) return std::nullopt;
    framer_.feed(Bytes(input_).first(count));
  }
  auto packet = decoder_.decode(framer_.frame());
  if (!packet) throw std::runtime_error("the client sent a bad packet: " + describe(packet.error()));
  return std::move(*packet);
}

}  // namespace pipespec::transport
