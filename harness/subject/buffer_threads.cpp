// Several writers and a reader. Nothing but the buffer orders their accesses, so ThreadSanitizer sees what it lacks.
#include <fmt/format.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <random>
#include <thread>

#include "base/clock.h"
#include "subject/buffer_model.h"
#include "subject/meters.h"
#include "subject/visible_copy.h"
#include "subject/witness.h"

namespace pipespec::subject {
namespace {

using namespace std::chrono_literals;
constexpr auto relaxed = std::memory_order_relaxed;

// A record's first byte has its writer and its size. The rest depend on how many that writer has committed before.
constexpr std::size_t longest_record = 64;
constexpr unsigned most_writers = 4;

std::uint8_t record_byte(unsigned writer, std::uint64_t serial, std::size_t size, std::size_t at) {
  if (at == 0) return static_cast<std::uint8_t>((writer * longest_record) + size - 1);
  return static_cast<std::uint8_t>((serial >> (at % 2 == 0 ? 8 : 0)) + (at * (7 + (2 * writer))));
}

void nap() {
  const timespec shortest{0, 1};  // the kernel makes it some 50 µs
  nanosleep(&shortest, nullptr);
}

// A race needs a thread to stop between two instructions, which a scheduler does too seldom, and on one core hardly
// ever. So a signal makes each thread nap at random, some thousand times a second.
class Interruptions {
 public:
  Interruptions() {
    struct sigaction action{};
    action.sa_flags = SA_RESTART;
    action.sa_handler = [](int) {
      const int error = errno;
      nap();
      errno = error;
    };
    sigaction(SIGURG, &action, &earlier_);
  }
  Interruptions(const Interruptions&) = delete;
  Interruptions& operator=(const Interruptions&) = delete;
  ~Interruptions() { sigaction(SIGURG, &earlier_, nullptr); }

  static void interrupt(std::jthread& thread) { pthread_kill(thread.native_handle(), SIGURG); }

 private:
  struct sigaction earlier_{};
};

class Traffic {
 public:
  Traffic(const pipespec_buffer& functions, void* buffer) : functions_(functions), buffer_(buffer) {}

  void run(unsigned writers) {
    const Interruptions interruptions;
    writing_ = writers;
    std::vector<std::jthread> threads;
    threads.reserve(writers + 1);
    for (unsigned writer = 0; writer < writers; ++writer) threads.emplace_back([this, writer] { write(writer); });
    threads.emplace_back([this] {
      for (unsigned misses = 0; writing_.load(relaxed) != 0;) wait_unless(read_once(), misses);
    });
    const Duration cpu_end = cpu_time() + 250ms;
    const Time end = base::now() + 2s;
    for (std::minstd_rand dice; !stop_.load(relaxed) && cpu_time() < cpu_end && base::now() < end; nap()) {
      Interruptions::interrupt(threads[dice() % threads.size()]);
      Crossing::progress();
    }
    stop_.store(true, relaxed);
  }

  // Once the threads have ended.
  std::string fault() {
    while (reader_fault_.empty() && read_once()) {
    }
    for (const Writer& writer : writers_) {
      if (writer.got_empty_grant) return "a grant is empty";
    }
    if (!reader_fault_.empty()) return reader_fault_;
    for (unsigned writer = 0; writer < most_writers; ++writer) {
      if (writers_[writer].committed == read_[writer]) continue;
      return fmt::format("writer {} made {} commits, but {} were read", writer, writers_[writer].committed,
                         read_[writer]);
    }
    return "";
  }

 private:
  struct alignas(64) Writer {
    std::uint64_t committed = 0;
    bool got_empty_grant = false;
  };

  // A full or an empty buffer is where races are, so a thread tries again for a while before it makes way.
  static void wait_unless(bool succeeded, unsigned& misses) {
    misses = succeeded ? 0 : misses + 1;
    if (misses % 256 == 255) nap();
  }

  void write(unsigned index) {
    Writer& writer = writers_[index];
    std::minstd_rand dice(index + 1);
    for (unsigned misses = 0; !stop_.load(relaxed);) {
      pipespec_span grant{};
      const std::size_t wanted = 1 + (dice() % longest_record);
      const bool granted = functions_.reserve(buffer_, wanted, &grant);
      wait_unless(granted, misses);
      if (!granted) continue;
      if (grant.data == nullptr || grant.size == 0) {
        writer.got_empty_grant = true;
        stop_.store(true, relaxed);
      }
      const std::size_t most = writer.got_empty_grant ? 0 : std::min(wanted, grant.size);
      const std::size_t size = dice() % 8 == 0 ? dice() % (most + 1) : most;
      std::uint8_t record[longest_record];
      for (std::size_t at = 0; at < size; ++at) record[at] = record_byte(index, writer.committed, size, at);
      if (size != 0) copy_visibly(grant.data, record, size);
      functions_.commit(buffer_, &grant, size);
      if (size != 0) ++writer.committed;
    }
    writing_.fetch_sub(1, relaxed);
  }

  // After a fault it still frees room, which a writer may be waiting for.
  bool read_once() {
    pipespec_span span{};
    if (!functions_.read(buffer_, &span)) return false;
    const bool partly = functions_.partial_release && ++reads_ % 8 == 0;
    const std::size_t used = partly ? (span.size + 1) / 2 : span.size;
    if (span.data == nullptr || span.size == 0) complain("a read succeeded with no bytes");
    for (std::size_t at = 0; at < used && reader_fault_.empty(); at += longest_record) {
      std::uint8_t bytes[longest_record];
      const std::size_t size = std::min(used - at, longest_record);
      copy_visibly(bytes, span.data + at, size);
      for (const std::uint8_t byte : Bytes(bytes, size)) follow(byte);
    }
    functions_.release(buffer_, &span, used);
    return true;
  }

  void follow(std::uint8_t byte) {
    if (at_ == 0) first_ = byte;
    const unsigned writer = first_ / longest_record;
    const std::size_t size = 1 + (first_ % longest_record);
    if (byte != record_byte(writer, read_[writer], size, at_))
      complain(fmt::format("what was read is not writer {}'s next commit, after {} that were", writer, read_[writer]));
    at_ = (at_ + 1) % size;
    if (at_ == 0) ++read_[writer];
  }

  void complain(std::string what) {
    if (reader_fault_.empty()) reader_fault_ = std::move(what);
    stop_.store(true, relaxed);
  }

  Writer writers_[most_writers];
  const pipespec_buffer& functions_;
  void* buffer_;
  std::atomic<bool> stop_ = false;
  std::atomic<unsigned> writing_ = 0;

  // The reader's own.
  alignas(64) std::uint64_t read_[most_writers] = {};
  std::uint64_t reads_ = 0;
  std::size_t at_ = 0;  // in the record that starts with first_
  std::uint8_t first_ = 0;
  std::string reader_fault_;
};

}  // namespace

Outcome check(const Subject& subject, const BufferThreads& threads) try {
  const Crossing crossing;
  const pipespec_buffer& functions = subject.table().buffer;
  const Handle buffer = subject.create_buffer(threads.packet_size);
  if (!buffer || !functions.thread_safe) return not_judged();
  BufferModel model(functions, buffer.get(), threads.packet_size);
  const std::size_t room_when_new = model.measure_room();
  Traffic traffic(functions, buffer.get());
  traffic.run(std::min(threads.writers, most_writers));
  if (const std::string fault = traffic.fault(); !fault.empty()) return broke("buffer.thread-safe", fault);
  model.require_room(room_when_new);
  return {};
} catch (const BufferModel::Mismatch& mismatch) {
  return broke("buffer.thread-safe", mismatch.what);
}

}  // namespace pipespec::subject
