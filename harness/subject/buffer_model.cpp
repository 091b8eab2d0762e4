#include "subject/buffer_model.h"

#include <fmt/format.h>

#include <list>

namespace pipespec::subject {
namespace {

// Ends a run at the first broken rule, after which the model knows nothing.
struct Mismatch {
  rules::RuleId rule;
  std::string what;
};

// The bytes of one grant. The first names it, and the rest depend on that and on their place.
struct Chunk {
  std::uint8_t name = 0;
  std::size_t size = 0;
  std::size_t reserved_at = 0;  // on a clock that counts calls
  std::size_t committed_at = 0;

  std::uint8_t byte(std::size_t at) const {
    return static_cast<std::uint8_t>(name + (at * ((2 * name) + 1)) + (at >> 8));
  }
};

// What is committed and not yet released.
class Unread {
 public:
  bool empty() const { return chunks_.empty(); }
  void add(const Chunk& chunk) { chunks_.push_back(chunk); }

  void consume(Bytes bytes) {
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      if (done_ == 0) start_chunk(bytes[at], at);
      const Chunk& chunk = chunks_.front();
      if (bytes[at] != chunk.byte(done_)) {
        throw Mismatch{"buffer.bytes-kept", fmt::format("byte {} of a read should be byte {} of grant {}, but is not",
                                                        at, done_, chunk.name)};
      }
      if (++done_ == chunk.size) {
        chunks_.erase(chunks_.begin());
        done_ = 0;
      }
    }
  }

 private:
  void start_chunk(std::uint8_t name, std::size_t at) {
    const auto chunk = std::ranges::find(chunks_, name, &Chunk::name);
    if (chunk == chunks_.end())
      throw Mismatch{"buffer.bytes-kept", fmt::format("byte {} of a read is not the start of any unread commit", at)};
    if (chunks_.front().committed_at < chunk->reserved_at) {
      throw Mismatch{"buffer.bytes-kept",
                     fmt::format("grant {} is read before grant {}, which was committed before it began", name,
                                 chunks_.front().name)};
    }
    std::rotate(chunks_.begin(), chunk, chunk + 1);
  }

  std::vector<Chunk> chunks_;  // the one being read, then the others in the order of their commits
  std::size_t done_ = 0;       // of the first
};

class Model {
 public:
  Model(const pipespec_buffer& functions, void* buffer, std::size_t packet_size)
      : functions_(functions), buffer_(buffer), packet_size_(packet_size) {}

  void step(const generate::BufferStep& step) {
    using enum generate::BufferStep::Operation;
    if (step.operation == reserve && (open_.empty() || functions_.several_grants)) do_reserve(step.size);
    if (step.operation == commit && !open_.empty()) do_commit(step.grant % open_.size(), step.size);
    if (step.operation == read && !reading_) do_read();
    if (step.operation == release && reading_) do_release(functions_.partial_release ? step.size : 0);
  }

  void drain() {
    while (!open_.empty()) do_commit(0, 0);
    while (reading_ || do_read()) do_release(0);
  }

  // How many bytes a drained buffer takes in small packets. It is drained again afterwards.
  std::size_t measure_room() {
    std::size_t room = 0;
    for (int packets = 0; packets < 100 && do_reserve(1 + (packet_size_ / 8)); ++packets) {
      room += open_.front().chunk.size;
      do_commit(0, 0);
    }
    drain();
    return room;
  }

  const std::string& calls() const { return calls_; }

 private:
  struct Grant {
    pipespec_span span{};
    Chunk chunk;
  };

  static bool overlap(const pipespec_span& one, const pipespec_span& other) {
    return std::less()(one.data, other.data + other.size) && std::less()(other.data, one.data + one.size);
  }

  template <class... Args>
  void log(fmt::format_string<Args...> format, Args&&... args) {
    if (calls_.size() > 1000) calls_ = "..." + calls_.substr(calls_.find(';', 500));
    calls_ += (calls_.empty() ? "" : "; ") + fmt::format(format, std::forward<Args>(args)...);
  }

  bool do_reserve(std::size_t wanted) {
    Grant& grant = open_.emplace_back();
    if (!functions_.reserve(buffer_, wanted, &grant.span)) {
      open_.pop_back();
      log("reserve {} is refused", wanted);
      if (read_empty_ && wanted <= packet_size_) throw Mismatch{"buffer.room-returns", "an empty buffer has no room"};
      return false;
    }
    read_empty_ = false;
    grant.chunk = {++last_name_, grant.span.size, ++clock_};
    log("reserve {} gives grant {} of {}", wanted, last_name_, grant.span.size);
    if (grant.span.data == nullptr || grant.span.size == 0) throw Mismatch{"buffer.grants-usable", "a grant is empty"};
    if (reading_ && overlap(grant.span, readable_))
      throw Mismatch{"buffer.grants-usable", "a grant overlaps what is being read"};
    for (const Grant& other : open_) {
      if (&other != &grant && overlap(grant.span, other.span))
        throw Mismatch{"buffer.grants-usable", fmt::format("grant {} overlaps grant {}", last_name_, other.chunk.name)};
    }
    for (std::size_t at = 0; at < grant.span.size; ++at) grant.span.data[at] = grant.chunk.byte(at);
    return true;
  }

  void do_commit(std::size_t index, std::size_t left_out) {
    const auto grant = std::next(open_.begin(), static_cast<std::ptrdiff_t>(index));
    Chunk chunk = grant->chunk;
    chunk.size -= std::min(left_out, chunk.size);
    chunk.committed_at = ++clock_;
    log("commit {} of grant {}", chunk.size, chunk.name);
    functions_.commit(buffer_, &grant->span, chunk.size);
    open_.erase(grant);
    if (chunk.size != 0) unread_.add(chunk);
  }

  bool do_read() {
    reading_ = functions_.read(buffer_, &readable_);
    log("read gives {}", reading_ ? fmt::to_string(readable_.size) : "nothing");
    if (!reading_) {
      if (open_.empty() && !unread_.empty())
        throw Mismatch{"buffer.commits-readable", "there is nothing to read, though committed bytes are unread"};
      read_empty_ = open_.empty();
      return false;
    }
    if (readable_.size == 0) throw Mismatch{"buffer.bytes-kept", "a read succeeded with no bytes"};
    Unread(unread_).consume({readable_.data, readable_.size});
    return true;
  }

  // Checks the bytes again, since writers have been at work while they were held.
  void do_release(std::size_t left_out) {
    const std::size_t used = readable_.size - std::min(left_out, readable_.size);
    unread_.consume({readable_.data, used});
    log("release {}", used);
    functions_.release(buffer_, &readable_, used);
    reading_ = false;
  }

  const pipespec_buffer& functions_;
  void* buffer_;
  std::size_t packet_size_;
  std::list<Grant> open_;  // a span must keep its address
  Unread unread_;
  pipespec_span readable_{};
  bool reading_ = false;
  bool read_empty_ = true;  // a grant that was given up may hold its room until the reader has passed it
  std::uint8_t last_name_ = 0;
  std::size_t clock_ = 0;
  std::string calls_;
};

}  // namespace

Outcome check(const Subject& subject, const generate::BufferPlan& plan) {
  const Handle used = subject.create_buffer(plan.packet_size);
  const Handle unused = subject.create_buffer(plan.packet_size);
  if (!used || !unused) return not_judged();
  Model model(subject.table().buffer, used.get(), plan.packet_size);
  Model twin(subject.table().buffer, unused.get(), plan.packet_size);
  const Model* current = &model;
  try {
    for (const generate::BufferStep& step : plan.steps) model.step(step);
    model.drain();
    const std::string calls = model.calls();
    const std::size_t room = model.measure_room();
    current = &twin;
    const std::size_t room_when_new = twin.measure_room();
    if (2 * room >= room_when_new) return {};
    return broke("buffer.room-returns",
                 fmt::format("read empty, the buffer takes {} bytes, where a new one takes {}\ncalls: {}", room,
                             room_when_new, calls));
  } catch (const Mismatch& mismatch) {
    return broke(mismatch.rule, fmt::format("{}\ncalls: {}", mismatch.what, current->calls()));
  }
}

}  // namespace pipespec::subject
