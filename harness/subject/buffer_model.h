// What must hold of a subject's buffer: it matches a simple model over any sequence of operations.
#pragma once

#include <array>
#include <deque>
#include <list>

#include "generate/buffer_plan.h"
#include "subject/outcome.h"
#include "subject/subject.h"

namespace pipespec::subject {

// Calls a buffer, and checks each answer. It allows a ring or a pool, small grants, reads of any size, refusals while
// anything is held, and either the order of reservations or that of commits.
class BufferModel {
 public:
  // Thrown at the first broken rule, after which the model knows nothing.
  struct Mismatch {
    rules::RuleId rule;
    std::string what;  // with the last calls

    Outcome outcome() const { return broke(rule, what); }
  };

  // Of each grant, the first `checked` bytes are written and checked.
  BufferModel(const pipespec_buffer& functions, void* buffer, std::size_t packet_size, std::size_t checked = 128 << 10)
      : functions_(functions), buffer_(buffer), packet_size_(packet_size), checked_(checked) {}

  // Does nothing if the step does not apply, such as a commit with no grant open.
  void step(const generate::BufferStep& step);
  // Reserves and commits. False if it is refused.
  bool write(std::size_t size);
  // Reads and releases. False if there is nothing.
  bool take();
  // Commits what is open, and reads all.
  void drain();
  // How many bytes a drained buffer takes in small packets. It is drained again afterwards.
  std::size_t measure_room();
  // Drains it, and throws if less than half of `room_when_new` is left.
  void require_room(std::size_t room_when_new);

  std::uint64_t bytes_committed() const { return bytes_committed_; }

 private:
  // The bytes of one grant. The first names it, and the rest depend on that and on their place.
  struct Chunk {
    std::uint64_t number = 0;
    std::size_t size = 0;
    std::uint64_t reserved_at = 0;  // on a clock that counts calls
    std::uint64_t committed_at = 0;

    std::uint8_t name() const { return static_cast<std::uint8_t>(number); }
    std::uint8_t byte(std::size_t at) const {
      return static_cast<std::uint8_t>(number + (at * ((2 * number) + 1 + (2 * (number >> 8)))) + (at >> 8));
    }
  };
  struct Grant {
    pipespec_span span{};
    Chunk chunk;
  };
  // A line of the log, which is put into words only for a mismatch.
  struct Call {
    const char* format;
    std::uint64_t numbers[3];
  };

  void log(const char* format, std::uint64_t first = 0, std::uint64_t second = 0, std::uint64_t third = 0);
  std::string calls() const;
  [[noreturn]] void fail(rules::RuleId rule, const std::string& what) const;

  bool do_reserve(std::size_t wanted);
  void do_commit(std::size_t index, std::size_t left_out);
  bool do_read();
  void do_release(std::size_t left_out);
  void match(std::size_t size, bool consume);
  void bring_forward(std::size_t index, std::uint8_t name, std::size_t at);

  pipespec_buffer functions_;
  void* buffer_;
  std::size_t packet_size_;
  std::size_t checked_;
  std::list<Grant> open_;     // a span must keep its address
  std::deque<Chunk> unread_;  // those that a read has shown, then the others in the order of their commits
  std::size_t released_ = 0;  // of the first
  pipespec_span readable_{};
  bool reading_ = false;
  bool read_empty_ = true;  // a grant that was given up may hold its room until the reader has passed it
  std::uint64_t grants_ = 0;
  std::uint64_t clock_ = 0;
  std::uint64_t bytes_committed_ = 0;
  std::array<Call, 32> log_{};
  std::uint64_t calls_ = 0;
};

Outcome check(const Subject& subject, const generate::BufferPlan& plan);

// The same for a long life, full for much of it, until positions and counters have wrapped.
struct BufferLife {
  std::size_t packet_size;
  std::size_t largest;  // reservation
  std::size_t backlog;  // how many commits may wait to be read
  std::uint64_t bytes;  // in all, or as many as a second of CPU time allows
};
Outcome check(const Subject& subject, const BufferLife& life);

// With several writers and a reader, each writer's commits are read whole, once and in order.
struct BufferThreads {
  std::size_t packet_size;
  unsigned writers;  // up to four
};
Outcome check(const Subject& subject, const BufferThreads& threads);

// send() into a buffer that is full, or too small, leaves no grant open and no part of a packet.
struct Crowded {
  wire::Packet value;  // with no repeats that an encoder could drop
  ByteOrder order = native_order;
  std::size_t packet_size = 0;
};
Outcome check(const Subject& subject, const Crowded& trial);

}  // namespace pipespec::subject
