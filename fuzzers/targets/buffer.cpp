// The ring against an exact model of it. The looser model that any subject's buffer must match is in subject.cpp.
#include <deque>

#include "buffer/ring.h"
#include "buffer/sender.h"
#include "generate/packets.h"
#include "oracles.h"

namespace pipespec::fuzz {
namespace {

using buffer::Ring;

class RingTrial {
 public:
  explicit RingTrial(std::size_t capacity) : ring_(capacity) {}

  void reserve(std::size_t size, std::size_t keep_free) {
    const std::size_t cells = (std::max<std::size_t>(size, 1) + Ring::cell_size - 1) / Ring::cell_size;
    const std::size_t needed = (cells * Ring::cell_size) + keep_free;
    auto grant = ring_.reserve(size, keep_free);
    require(grant.has_value() == (used_ + needed <= ring_.capacity()), "refuses-only-when-full");
    if (!grant) {
      require((grant.error() == buffer::Refusal::too_large) == (needed > ring_.capacity()), "says-why");
      return require(ring_.refused() == ++refused_, "counts-refusals");
    }
    require(grant->bytes().size() == size, "grants-what-was-asked");
    for (std::uint8_t& byte : grant->bytes()) byte = static_cast<std::uint8_t>(++written_ % 251);
    ByteVector bytes(grant->bytes().begin(), grant->bytes().end());
    used_ += records_.emplace_back(std::move(*grant), std::move(bytes), cells * Ring::cell_size).room;
  }

  void commit(std::size_t which, std::size_t size) {
    if (records_.empty()) return;
    Record& record = records_[which % records_.size()];
    const bool allowed = !record.committed && size <= record.unread.size();
    require(record.grant.commit(size) == allowed, "commits-once-and-no-more");
    if (allowed) record.unread.resize(size);
    record.committed |= allowed;
  }

  void read(std::size_t release, bool wait) {
    while (!records_.empty() && records_.front().committed && records_.front().unread.empty()) free_oldest();
    const bool ready = !records_.empty() && records_.front().committed;
    if (wait) require(ring_.wait({}) == ready, "wait-agrees-with-read");
    if (!ready) return require(ring_.read().empty(), "reads-only-what-is-committed");
    ByteVector& unread = records_.front().unread;
    require(std::ranges::equal(ring_.read(), unread), "reads-in-order");
    ring_.release(release);
    unread.erase(unread.begin(), unread.begin() + std::ssize(Bytes(unread).first(std::min(release, unread.size()))));
    if (unread.empty()) free_oldest();
  }

  // Only the reader's side of a sleep can be reached from one thread. A real one takes as long as a whole input.
  void sleep(bool woken) {
    if (!woken && std::exchange(slept_, true)) return;
    if (woken) ring_.wake();
    ring_.wait(woken ? Duration(std::chrono::hours(1)) : std::chrono::microseconds(2));
    read(0, false);
  }

 private:
  struct Record {
    Ring::Reservation grant;
    ByteVector unread;
    std::size_t room;
    bool committed = false;
  };

  void free_oldest() {
    used_ -= records_.front().room;
    records_.pop_front();
  }

  Ring ring_;
  std::deque<Record> records_;
  std::size_t used_ = 0;
  std::uint64_t refused_ = 0;
  std::uint64_t written_ = 0;
  bool slept_ = false;
};

// A sender puts into the ring what the encoder writes, or nothing.
void check_sender(generate::Choices& choices) {
  Ring ring(choices.up_to(255));
  const ByteOrder order = generate::byte_order(choices);
  const buffer::Sender sender(ring, order);
  const wire::TimelineMessages packet{.messages = std::vector<wire::Message>(choices.up_to(7), wire::Entity{1})};
  const ByteVector bytes = wire::to_bytes(packet, order);
  const std::size_t body_size = choices.up_to(127);
  const auto sent = sender.send_timeline(body_size, packet.thread_id_size, [&](wire::TimelineWriter& writer) {
    return std::ranges::all_of(packet.messages, [&](const wire::Message& message) { return writer.add(message); });
  });
  const std::size_t reserved = wire::header_size + body_size;
  require(sent.has_value() == (bytes.size() <= reserved && reserved <= ring.capacity()), "sends-what-fits");
  require(std::ranges::equal(ring.read(), sent ? bytes : ByteVector()), "sends-whole-packets");
}

void fuzz_buffer(Bytes input) {
  generate::Choices choices = generate::Choices::from_bytes(input);
  RingTrial trial(choices.up_to(1023));
  choices.repeat(255, 400, [&] {
    const std::uint64_t what = choices.up_to(255);
    const std::size_t size = choices.up_to(255);
    if (what >= 254) return trial.sleep(what == 255);
    if (what % 3 == 0) return trial.reserve(size, what < 192 ? 0 : what);
    if (what % 3 == 1) return trial.commit(what / 3, size);
    trial.read(size, what > 128);
  });
  check_sender(choices);
}

const Registration buffer_target({.name = "buffer", .format = Format::choices, .run = fuzz_buffer, .max_size = 1024});

}  // namespace
}  // namespace pipespec::fuzz
