// A planted fault or a legal variant as a program on a real socket.
// Usage: pipespec-mutant-client NAME
#include <csignal>
#include <cstdio>
#include <thread>

#include "base/clock.h"
#include "mutant.h"
#include "transport/socket.h"

namespace pipespec::mutants {
namespace {

using namespace std::chrono_literals;

void converse(conversation::Peer& peer, const base::FileDescriptor& socket) {
  conversation::PeerOutput out;
  peer.on_connect(base::now(), out);
  ByteVector block(1 << 16);
  for (bool open = true; open;) {
    if (peer.wake_time() <= base::now()) peer.on_wake(base::now(), out);
    const auto sent = out.bytes.empty() ? 0 : transport::send_some(socket, out.bytes);
    out.bytes.erase(out.bytes.begin(), out.bytes.begin() + static_cast<std::ptrdiff_t>(sent.value_or(0)));
    if (out.hung_up) return;

    const Duration idle = std::clamp<Duration>(peer.wake_time() - base::now(), 0s, 1s);
    base::wait_for(socket, out.bytes.empty() ? POLLIN : POLLIN | POLLOUT, idle);
    const auto size = transport::receive_some(socket, block);
    if (size.value_or(0) != 0) peer.on_bytes(base::now(), Bytes(block).first(*size), out);
    open = size.value_or(0) != 0 || (!size && size.error() == std::errc::operation_would_block);
    if (!open) peer.on_disconnect(base::now(), out);
    if (out.death) {
      static_cast<void>(std::fputs("planted fault\n", stderr));
      static_cast<void>(std::raise(SIGABRT));
    }
  }
}

}  // namespace
}  // namespace pipespec::mutants

int main(int argc, char** argv) {
  using namespace pipespec;
  const std::vector<mutants::Mutant> all = mutants::all_mutants();
  const auto mutant = std::ranges::find(all, argc == 2 ? argv[1] : "", &mutants::Mutant::name);
  if (mutant == all.end()) {
    for (const mutants::Mutant& one : all) std::puts(std::string(one.name).c_str());
    return 2;
  }
  const auto peer = make_peer(*mutant);
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
    if (const auto socket = transport::connect_to()) mutants::converse(*peer, *socket);
  }
}
