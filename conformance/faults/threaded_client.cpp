// A threaded program whose faults only a real process can have, and the innocent habits that resemble them.
// Usage: pipespec-threaded-client HABIT...     ci/checks/programs says which are faults, and what must come of each.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <set>

#include "client/reference_program.h"
#include "client/service.h"

namespace {

using namespace pipespec;
using namespace std::chrono_literals;
using std::this_thread::sleep_for;

std::set<std::string_view> habits;
std::mutex profiler_lock;  // the program's work takes it too

std::atomic<bool> hoarding = false;

bool has(std::string_view habit) { return habits.contains(habit); }

void hold_memory(std::size_t bytes) {
  static std::mutex mutex;
  static std::deque<ByteVector> held;
  const std::scoped_lock lock(mutex);
  held.emplace_back(bytes, 1);
}

void compute_for(Duration time) {
  for (const auto end = std::chrono::steady_clock::now() + time; std::chrono::steady_clock::now() < end;) {
  }
}

void in_background(std::function<void()> work) { std::thread(std::move(work)).detach(); }
void wait_for_ever() { sleep_for(24h); }

// The library's socket, with the habits of other clients around it.
class Link final : public transport::Connection {
 public:
  explicit Link(std::unique_ptr<Connection> socket) : socket_(std::move(socket)) {
    if (has("leaks-a-descriptor-for-each-connection")) static_cast<void>(open("/dev/null", O_RDONLY));
    if (has("leaks-a-thread-for-each-connection")) in_background(wait_for_ever);
  }

  transport::Result<std::size_t> read(MutableBytes into, Duration timeout) override {
    const auto size = socket_->read(into, timeout);
    if (transport::timed_out(size)) return size;
    if (size.value_or(0) != 0) {
      commands_.feed(into.first(*size));
      while (commands_.next() == wire::Framer::Status::done) on_command(commands_.frame());
      if (has("waits-for-a-body-under-the-lock") && commands_.header()) profiler_lock.lock();
      if (has("believes-any-length") && commands_.header()) hold_memory(commands_.header()->length / 4);
      if (has("leaks-memory-for-each-command")) hold_memory(32 << 10);
      if (has("caches-a-thousand-commands") && ++reads_ < 1000) hold_memory(8 << 10);
    } else {
      if (has("keeps-the-lock-after-a-hang-up")) profiler_lock.lock();
      if (has("spins-after-a-hang-up")) in_background([] { compute_for(24h); });
      if (has("clears-up-after-a-hang-up")) compute_for(300ms);
    }
    return size;
  }

  transport::Result<std::size_t> write(Bytes bytes, Duration timeout) override {
    if (has("drops-packets")) return write_or_drop(bytes);
    if (has("spins-once-the-socket-was-full")) return write_and_leave_polling(bytes, timeout);
    if (has("queues-without-limit") || has("queues-up-to-a-limit")) return write_or_queue(bytes, timeout);
    std::unique_lock lock(profiler_lock, std::defer_lock);
    if (has("writes-under-the-lock")) lock.lock();
    if (has("writes-under-the-lock") || has("blocks-its-own-writer")) return write_all(bytes, 24h);
    return has("spins-on-a-full-socket") ? write_all(bytes, 0s) : socket_->write(bytes, timeout);
  }

  transport::Result<void> close() override { return socket_->close(); }

 private:
  static void on_command(const wire::Frame& command) {
    const bool selects = command.header.type == wire::PacketType::periodic_selection;
    if (has("leaks-a-thread-for-each-selection") && selects) in_background(wait_for_ever);
    if (has("keeps-the-lock-after-nonsense") && selects && command.header.length % 2 == 1) profiler_lock.lock();
    hoarding = hoarding ||
               (has("hoards-after-a-deactivation") && command.header.type == wire::PacketType::deactivate_timeline);
  }

  transport::Result<std::size_t> write_all(Bytes bytes, Duration timeout) {
    for (Bytes rest = bytes; !rest.empty();) {
      const auto sent = socket_->write(rest, timeout);
      if (!sent && !transport::timed_out(sent)) return sent;
      rest = rest.subspan(sent.value_or(0));
    }
    return bytes.size();
  }

  transport::Result<std::size_t> write_or_drop(Bytes bytes) {
    for (packets_.feed(bytes); packets_.next() == wire::Framer::Status::done;) {
      const auto sent = socket_->write(packets_.frame().bytes, 0s);
      if (transport::timed_out(sent)) continue;
      if (const auto rest = sent ? write_all(packets_.frame().bytes.subspan(*sent), 24h) : sent; !rest) return rest;
    }
    return bytes.size();
  }

  // As a loop does that still asks for POLLOUT when its backlog is gone.
  transport::Result<std::size_t> write_and_leave_polling(Bytes bytes, Duration timeout) {
    const auto sent = socket_->write(bytes, timeout);
    if (std::exchange(was_full_, !sent) && sent) in_background([] { compute_for(24h); });
    return sent;
  }

  // Only the memory of a queue is modelled: the library keeps the bytes themselves.
  transport::Result<std::size_t> write_or_queue(Bytes bytes, Duration timeout) {
    constexpr std::size_t step = 256 << 10;
    constexpr std::size_t limit = 24 << 20;
    const auto sent = socket_->write(bytes, std::min<Duration>(timeout, 20ms));
    if (!transport::timed_out(sent)) return sent;
    queued_ += step;
    if (has("queues-without-limit") || queued_ <= limit) hold_memory(step);
    return sent;
  }

  std::unique_ptr<Connection> socket_;
  wire::Framer packets_;
  wire::Framer commands_{native_order};
  std::size_t reads_ = 0;
  std::size_t queued_ = 0;
  bool was_full_ = false;
};

void work(client::Service& service) {
  client::ReferenceProgram program(service);
  for (std::uint64_t jobs = 1;; ++jobs) {
    {
      const std::scoped_lock lock(profiler_lock);
      program.run_job();
    }
    has("is-always-busy") ? compute_for(5ms) : sleep_for(5ms);
    if (hoarding) hold_memory(6 << 10);
    if (has("prints")) static_cast<void>(std::fputs("a job is done\n", stderr));
    if (has("idles-between-bursts") && jobs % 200 == 0) sleep_for(9s);
    if (has("warms-a-cache") && jobs < 1600) hold_memory(32 << 10);
    if (has("starts-a-pool-late") && jobs > 200 && jobs < 1800 && jobs % 50 == 0) in_background(wait_for_ever);
    if (has("compiles-late") && jobs == 100) in_background([] { compute_for(4s); });
  }
}

}  // namespace

int main(int argc, char** argv) {
  habits.insert(argv + 1, argv + argc);
  client::ServiceOptions options;
  options.connections = [connect = options.connections]() -> transport::Connected {
    auto socket = connect();
    while (!socket && has("retries-without-a-pause")) socket = connect();
    if (!socket) return socket;
    return std::make_unique<Link>(std::move(*socket));
  };
  if (has("drops-packets")) options.settings.min_period = 100us;
  if (has("waits-3s-for-the-ack")) options.patience = 3s;
  if (has("waits-for-the-ack")) options.patience = 24h;
  client::Service service(client::reference_registry(), options);
  service.start();
  if (has("loads-a-model")) sleep_for(3s);
  if (has("never-works")) wait_for_ever();
  has("works-on-another-thread") ? std::thread(work, std::ref(service)).join() : work(service);
}
