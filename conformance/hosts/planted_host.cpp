// A small host that is sound unless its argument plants a fault. modes.txt lists the faults, and the legal styles.
// It takes the default socket name, so run it only under pipespec, or in a network namespace.
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <thread>

#include "transport/socket.h"
#include "wire/directory_view.h"
#include "wire/packet.h"

namespace pipespec {
namespace {

using namespace std::chrono_literals;
using wire::PacketType;

std::string_view mode;
bool is(std::string_view name) { return mode == name; }

std::atomic<int> clients;
std::mutex everyones_lock;

[[noreturn]] void spin() {
  for (std::atomic<int> turns;;) ++turns;
}

// Serves one client, on a blocking socket.
class Visitor {
 public:
  explicit Visitor(base::FileDescriptor socket) : socket_(std::move(socket)) {}

  bool greet() {
    if (is("acks-at-once")) send(wire::RawPacket{PacketType::ack});
    if (is("strict")) wait_at_most(3s);
    const auto frame = next();
    if (!frame || frame->header.type != PacketType::metadata) return false;
    const auto metadata = wire::decode_metadata(frame->body(), order_ = frame->order);
    if (!metadata || wire::major_of(metadata->version) != 1) return false;
    wait_at_most(0s);
    room_ = is("ignores-max-length") ? 1 << 16 : (std::max(metadata->max_data_length, 8U) - 8) / 2;
    if (is("slow-ack")) std::this_thread::sleep_for(1s);
    if (is("ignores-big-endian") && order_ == ByteOrder::big) return true;
    if (is("command-before-ack")) send(wire::RawPacket{PacketType::deactivate_timeline});
    if (is("little-endian-ack")) return write(to_bytes(wire::RawPacket{PacketType::ack}, ByteOrder::little));
    if (!is("acks-at-once")) send(wire::RawPacket{PacketType::ack});
    if (is("acks-twice")) send(wire::RawPacket{PacketType::ack});
    if (is("inquisitive")) send(wire::RawPacket{PacketType::directory_request});
    return true;
  }

  void serve() {
    while (const wire::Frame* frame = next()) {
      if (!on_packet(*frame)) return;
    }
    if (is("spins-at-the-end")) spin();
    if (is("leaks-descriptors")) socket_.release();
  }

 private:
  void wait_at_most(std::chrono::seconds time) const {
    const timeval limit{time.count(), 0};
    setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  }

  const wire::Frame* next() {
    for (bool in_packet = false;; in_packet = true) {
      const auto status = framer_.next();
      if (status == wire::Framer::Status::done) return &framer_.frame();
      if (is("allocates-what-is-announced") && framer_.header())
        held_.assign(std::min(framer_.header()->length, 1U << 29), 1);
      if (status == wire::Framer::Status::too_long) return nullptr;
      if (is("needs-whole-headers") && in_packet && !framer_.header()) return nullptr;
      if (is("sluggish")) std::this_thread::sleep_for(5ms);
      const ssize_t size = recv(socket_.get(), block_.data(), is("sluggish") ? 8192 : block_.size(), 0);
      if (size < 0 && errno == ECONNRESET && is("exits-on-reset")) _exit(0);
      if (size <= 0) return nullptr;
      framer_.feed(Bytes(block_).first(static_cast<std::size_t>(size)));
    }
  }

  bool on_packet(const wire::Frame& frame) {
    const PacketType type = frame.header.type;
    if (!may_send(wire::Sender::client, type)) {
      if (is("locks-up-on-unknown")) everyones_lock.lock();
      return !is("strict") && !is("locks-up-on-unknown");
    }
    if (is("locks-up-on-unknown")) const std::scoped_lock lock(everyones_lock);
    if (is("stops-reading") && type == PacketType::timeline_messages) pause();
    if (is("small-buffer") && frame.header.length > 1 << 16) return false;
    if (type == PacketType::directory) return on_directory(frame);
    if (type != PacketType::periodic_capture) return true;
    const bool sound = wire::decode_capture(wire::CaptureKind::periodic, frame.body(), frame.order).has_value();
    if (!sound && is("aborts-on-ragged-capture")) std::abort();
    return sound;
  }

  bool on_directory(const wire::Frame& frame) {
    std::vector<bool> offered(1 << 16);
    bool overlaps = false;
    const auto view = wire::DirectoryView::open(frame.body(), frame.order);
    // Only counts and uids are kept, so shared offsets cost nothing.
    const auto note = [&](const wire::CounterView& counter) {
      for (std::uint32_t uid = counter.uid; uid <= counter.max_uid && !overlaps; ++uid) {
        overlaps = offered[uid];
        offered[uid] = true;
      }
    };
    if (!view || !view->visit(Overloaded{note, [](const auto&) {}})) return false;
    std::vector<std::uint16_t> uids;
    for (std::uint32_t uid = 0; uid < offered.size() && uids.size() < room_; ++uid) {
      if (offered[uid]) uids.push_back(static_cast<std::uint16_t>(uid));
    }
    if (overlaps) return false;
    if (!is("idle")) capture(uids);
    return true;
  }

  void capture(std::vector<std::uint16_t> uids) {
    if (is("selects-too-many") && !uids.empty()) uids.back() = 60'000;
    if (is("swaps-uids") && order_ != native_order)
      std::ranges::transform(uids, uids.begin(), [](std::uint16_t uid) { return std::byteswap(uid); });
    if (is("sends-capture")) send(wire::Capture{});
    if (is("sends-unknown")) send(wire::RawPacket{PacketType{0x00400000}});
    if (is("ragged-selection")) send(wire::RawPacket{PacketType::periodic_selection, ByteVector(5)});
    if (is("inquisitive")) send(wire::JobSelection{1, uids});
    if (std::exchange(activated_, true) && is("sends-half")) return;
    send(wire::RawPacket{PacketType::activate_timeline});
    const ByteVector selection = to_bytes(wire::PeriodicSelection{10'000U, uids}, order_);
    write(Bytes(selection).first(selection.size() - (is("sends-half") ? 2 : 0)));
  }

  void send(const wire::Packet& packet) { write(to_bytes(packet, order_)); }

  bool write(Bytes bytes) {
    std::unique_lock lock(everyones_lock, std::defer_lock);
    if (is("writes-under-one-lock")) lock.lock();
    while (!bytes.empty()) {
      const std::size_t size = is("sluggish") && bytes.size() < 32 ? 1 : bytes.size();
      const ssize_t sent = ::send(socket_.get(), bytes.data(), size, is("dies-of-sigpipe") ? 0 : MSG_NOSIGNAL);
      if (sent < 0) return false;
      bytes = bytes.subspan(static_cast<std::size_t>(sent));
    }
    return true;
  }

  base::FileDescriptor socket_;
  wire::Framer framer_{std::nullopt, is("strict") ? 1U << 20 : 16U << 20};
  ByteVector block_ = ByteVector(1 << 16);
  ByteVector held_;
  ByteOrder order_ = native_order;
  std::size_t room_ = 0;
  bool activated_ = false;
};

void take(base::FileDescriptor socket) {
  constexpr int strict_limit = 16;
  if (is("strict") && clients >= strict_limit) return;
  auto visitor = std::make_unique<Visitor>(std::move(socket));
  if (is("greets-in-turn") && !visitor->greet()) return;
  const auto serve = [](std::unique_ptr<Visitor> one) {
    if (is("greets-in-turn") || one->greet()) one->serve();
    --clients;
  };
  ++clients;
  if (!is("forks")) return std::thread(serve, std::move(visitor)).detach();
  if (fork() != 0) return;
  serve(std::move(visitor));
  _exit(0);
}

}  // namespace
}  // namespace pipespec

int main(int argc, char** argv) {
  using namespace pipespec;
  mode = argc > 1 ? argv[1] : "";
  static_cast<void>(std::signal(SIGCHLD, SIG_IGN));
  auto listener = transport::listen_on();
  if (!listener) {
    std::perror("cannot listen");
    return 1;
  }
  if (is("daemon") && fork() != 0) return 0;
  fcntl(listener->get(), F_SETFL, 0);
  while (true) {
    base::FileDescriptor socket(accept(listener->get(), nullptr, nullptr));
    if (!socket && is("exits-without-descriptors")) return 1;
    socket ? take(std::move(socket)) : std::this_thread::sleep_for(std::chrono::milliseconds(20));
    if (is("listens-once")) break;
    if (is("naps")) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  listener->reset();
  pause();
}
