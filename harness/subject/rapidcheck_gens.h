// pipespec's generators and its buffer model for RapidCheck, to write properties of your own types with no adapter.
// Link pipespec::subject and rapidcheck. docs/subjects.md has an example.
#pragma once

#include <rapidcheck.h>
#include <rapidcheck/state.h>

#include <ostream>

#include "generate/conversation.h"
#include "generate/packets.h"
#include "generate/placement.h"
#include "generate/shrink.h"
#include "generate/streams.h"
#include "subject/buffer_model.h"
#include "subject/compare.h"

// How RapidCheck prints a counterexample.
namespace pipespec {
inline void showValue(ByteOrder order, std::ostream& out) {
  out << (order == ByteOrder::big ? "big-endian" : "little-endian");
}
namespace wire {
inline void showValue(const Packet& packet, std::ostream& out) { out << subject::summary(packet); }
}  // namespace wire
namespace generate {
inline void showValue(const Move& move, std::ostream& out) { out << script_text({&move, 1}); }
}  // namespace generate
}  // namespace pipespec

namespace pipespec::gen {

using generate::Choices;
using generate::Features;

// The value that `make` draws from `choices`. It shrinks by edits to those choices, so it stays legal as it does.
template <class Make, class Value = std::invoke_result_t<Make, Choices&>>
rc::Shrinkable<Value> shrinkable(const Make& make, Choices& choices) {
  Value value = make(choices);
  const auto shrinks = [make, choices](const Value&) {
    const auto redraw = [make, tape = choices.made()](const generate::Tape& edit) -> rc::Maybe<rc::Shrinkable<Value>> {
      Choices edited = Choices::from_tape(edit);
      rc::Shrinkable<Value> smaller = shrinkable<Make, Value>(make, edited);
      if (!generate::is_simpler(edited.made(), tape)) return rc::Nothing;
      return smaller;
    };
    return rc::seq::mapMaybe(rc::seq::fromContainer(generate::edits_of(choices)), redraw);
  };
  return rc::shrinkable::shrink(rc::fn::constant(std::move(value)), shrinks);
}

// Any function of a Choices&, such as those in generate/, as a generator. RapidCheck's size 0 gives its simplest value.
template <class Make>
rc::Gen<std::invoke_result_t<Make, Choices&>> from_choices(Make make) {
  return [make = std::move(make)](const rc::Random& random, int size) {
    Choices choices = size == 0 ? Choices() : Choices::from_seed(rc::Random(random).next());
    return shrinkable(make, choices);
  };
}

// ---- Legal packets ----

inline rc::Gen<ByteOrder> byte_order() { return from_choices(generate::byte_order); }
inline rc::Gen<wire::Metadata> metadata() { return from_choices(generate::metadata); }
inline rc::Gen<wire::Directory> directory(Features features = {}) {
  return from_choices([=](Choices& c) { return generate::directory(c, features); });
}
inline rc::Gen<wire::PeriodicSelection> periodic_selection() { return from_choices(generate::periodic_selection); }
inline rc::Gen<wire::JobSelection> job_selection() { return from_choices(generate::job_selection); }
inline rc::Gen<wire::Capture> capture(wire::CaptureKind kind = wire::CaptureKind::periodic) {
  return from_choices([=](Choices& c) { return generate::capture(c, kind); });
}
inline rc::Gen<wire::TimelineDirectory> timeline_directory() { return from_choices(generate::timeline_directory); }
inline rc::Gen<wire::TimelineMessages> timeline_messages() { return from_choices(generate::timeline_messages); }
inline rc::Gen<wire::Packet> packet(wire::PacketType type) {
  return from_choices([=](Choices& c) { return generate::packet(c, type); });
}
// Of any of the thirteen types.
inline rc::Gen<wire::Packet> packet() {
  return from_choices([](Choices& c) { return generate::packet(c, generate::packet_type(c)); });
}

// ---- Their bytes ----

// A value, and one way to write it.
template <class Value>
struct Placed {
  Value value;
  ByteOrder order;
  ByteVector bytes;  // header included

  Bytes body() const { return Bytes(bytes).subspan(wire::header_size); }
};

template <class Value>
void showValue(const Placed<Value>& placed, std::ostream& out) {
  out << subject::summary(placed.value) << ", " << rc::toString(placed.order) << ": " << subject::hex(placed.bytes);
}

// With its strings and its table anywhere that offsets reach.
inline rc::Gen<Placed<wire::Metadata>> placed_metadata() {
  return from_choices([](Choices& c) {
    Placed<wire::Metadata> placed{generate::metadata(c), generate::byte_order(c), {}};
    placed.bytes = generate::place(placed.value, placed.order, c);
    return placed;
  });
}

// The same, in today's layout or one of 2019. Four-word categories are packed tightly, as nothing else tells them.
inline rc::Gen<Placed<wire::Directory>> placed_directory(Features features = {}, wire::DirectoryLayout layout = {}) {
  const auto make = [=](Choices& c) {
    Placed<wire::Directory> placed{generate::directory(c, features), generate::byte_order(c), {}};
    Choices tight;
    placed.bytes = generate::place(placed.value, placed.order, layout, layout.four_word_category ? tight : c);
    return placed;
  };
  return rc::gen::suchThat(from_choices(make), [=](const Placed<wire::Directory>& placed) {
    return !layout.four_word_category || placed.body().size() <= 0xffff;
  });
}

// A body of that type that was legal before it was cut, extended or overwritten in a few places.
inline rc::Gen<ByteVector> damaged_body(wire::PacketType type, ByteOrder order = native_order) {
  return from_choices([=](Choices& c) {
    ByteVector body = subject::input_for(generate::packet(c, type), order).body;
    generate::damage(c, body, order);
    return body;
  });
}

// What a client might send, in which some packets are damaged.
inline rc::Gen<ByteVector> stream() { return from_choices(generate::stream); }

// `bytes`, cut anywhere.
inline rc::Gen<std::vector<ByteVector>> pieces(ByteVector bytes) {
  return from_choices([whole = std::make_shared<const ByteVector>(std::move(bytes))](Choices& c) {
    std::vector<ByteVector> all;
    for (const Bytes piece : generate::cut(c, *whole)) all.emplace_back(piece.begin(), piece.end());
    return all;
  });
}

// ---- Conversations ----

// What a host does. generate::script_text() makes a script of it.
inline rc::Gen<std::vector<generate::Move>> conversation(const generate::ConversationOptions& options = {}) {
  return from_choices([=](Choices& c) { return generate::conversation(c, options); });
}

// ---- Buffers ----

// How to call your buffer. The members mean what those of pipespec_buffer do. An empty span is a refusal.
struct BufferCalls {
  std::size_t packet_size = 0;
  std::function<MutableBytes(std::size_t wanted)> reserve;
  std::function<void(MutableBytes grant, std::size_t used)> commit;
  std::function<Bytes()> read;
  std::function<void(std::size_t used)> release;
  bool partial_release = false;
  bool several_grants = false;
};

// The commands' system under test. Since a buffer may refuse or grant less, only a run can tell what it holds: so the
// model that judges its answers is in here, and BufferState is only what the commands need to be chosen.
class CheckedBuffer {
 public:
  explicit CheckedBuffer(BufferCalls calls)
      : calls_(std::move(calls)), model_(functions(), &calls_, calls_.packet_size) {}
  CheckedBuffer(const CheckedBuffer&) = delete;
  CheckedBuffer& operator=(const CheckedBuffer&) = delete;

  void step(const generate::BufferStep& step) {
    judge([&] { model_.step(step); });
  }
  // Commits what is open, and reads all.
  void drain() {
    judge([&] { model_.drain(); });
  }

 private:
  template <class Action>
  static void judge(Action action) try {
    action();
  } catch (const subject::BufferModel::Mismatch& mismatch) {
    RC_FAIL(std::string(mismatch.rule->id) + ": " + mismatch.what);
  }

  static BufferCalls& calls_of(void* buffer) { return *static_cast<BufferCalls*>(buffer); }
  static bool give(Bytes bytes, pipespec_span* span) {
    span->data = const_cast<std::uint8_t*>(bytes.data());
    span->size = bytes.size();
    return !bytes.empty();
  }

  pipespec_buffer functions() const {
    pipespec_buffer table{};
    table.reserve = [](void* b, std::size_t wanted, pipespec_span* s) { return give(calls_of(b).reserve(wanted), s); };
    table.commit = [](void* b, pipespec_span* s, std::size_t used) { calls_of(b).commit({s->data, s->size}, used); };
    table.read = [](void* b, pipespec_span* s) { return give(calls_of(b).read(), s); };
    table.release = [](void* b, pipespec_span*, std::size_t used) { calls_of(b).release(used); };
    table.partial_release = calls_.partial_release;
    table.several_grants = calls_.several_grants;
    return table;
  }

  BufferCalls calls_;
  subject::BufferModel model_;
};

struct BufferState {
  std::size_t packet_size = 0;
  bool several_grants = false;
  std::size_t grants = 0;  // that were asked for and not committed
  bool reading = false;
};

using BufferCommand = rc::state::Command<BufferState, CheckedBuffer>;
using BufferOperation = generate::BufferStep::Operation;

// Mostly 0, so that a buffer fills and wraps.
inline std::size_t pick_left_out(const BufferState& state) {
  return *from_choices([most = state.packet_size](Choices& c) { return c.one_in(3) ? 1 + c.edgy(most) : 0; });
}

struct Reserve : BufferCommand {
  explicit Reserve(const BufferState& state)
      : wanted(1 + *from_choices([most = state.packet_size](Choices& c) { return c.edgy(most); })) {}
  void checkPreconditions(const BufferState& state) const override {
    RC_PRE(state.several_grants || state.grants == 0);
  }
  void apply(BufferState& state) const override { ++state.grants; }
  void run(const BufferState&, CheckedBuffer& buffer) const override {
    buffer.step({BufferOperation::reserve, wanted});
  }
  void show(std::ostream& out) const override { out << "reserve " << wanted; }

  std::size_t wanted;
};

struct Commit : BufferCommand {
  explicit Commit(const BufferState& state)
      : left_out(pick_left_out(state)), grant(*rc::gen::inRange<std::size_t>(0, state.grants + 1)) {}
  void checkPreconditions(const BufferState& state) const override { RC_PRE(state.grants != 0U); }
  void apply(BufferState& state) const override { --state.grants; }
  void run(const BufferState&, CheckedBuffer& buffer) const override {
    buffer.step({BufferOperation::commit, left_out, grant});
  }
  void show(std::ostream& out) const override { out << "commit all but " << left_out; }

  std::size_t left_out;
  std::size_t grant;  // which of those that are open
};

struct Read : BufferCommand {
  void checkPreconditions(const BufferState& state) const override { RC_PRE(!state.reading); }
  void apply(BufferState& state) const override { state.reading = true; }
  void run(const BufferState&, CheckedBuffer& buffer) const override { buffer.step({BufferOperation::read}); }
  void show(std::ostream& out) const override { out << "read"; }
};

struct Release : BufferCommand {
  explicit Release(const BufferState& state) : left_out(pick_left_out(state)) {}
  void checkPreconditions(const BufferState& state) const override { RC_PRE(state.reading); }
  void apply(BufferState& state) const override { state.reading = false; }
  void run(const BufferState&, CheckedBuffer& buffer) const override {
    buffer.step({BufferOperation::release, left_out});
  }
  void show(std::ostream& out) const override { out << "release all but " << left_out; }

  std::size_t left_out;  // if the buffer allows that
};

// Within a property: runs any sequence of the four commands on a new buffer, and then reads it empty.
inline void check_buffer(BufferCalls calls) {
  const BufferState start{calls.packet_size, calls.several_grants};
  CheckedBuffer buffer(std::move(calls));
  rc::state::check(start, buffer, rc::state::gen::execOneOfWithArgs<Reserve, Commit, Read, Release>());
  buffer.drain();
}

}  // namespace pipespec::gen
