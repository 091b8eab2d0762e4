// The wrapper's checks, and subjects that differ from ours in legal ways, which no property may blame.
#include "subject/subject.h"

#include <gmock/gmock.h>

#include <deque>
#include <set>

#include "subject/compare.h"
#include "subject/properties.h"
#include "subject/reference.h"

namespace pipespec::subject {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

void expect_refused(void (*spoil)(pipespec_subject&), const std::string& message) {
  pipespec_subject table = reference_subject();
  spoil(table);
  EXPECT_THAT([&] { Subject{&table}; }, ThrowsMessage<std::runtime_error>(HasSubstr(message)));
}

TEST(Subject, RefusesATableThatCannotBeUsed) {
  expect_refused([](pipespec_subject& s) { s.interface_version = 99; }, "interface version 99");
  expect_refused([](pipespec_subject& s) { s.buffer.release = nullptr; }, "needs all of");
  expect_refused([](pipespec_subject& s) { s.codecs[0].discard = nullptr; }, "need each other");
  expect_refused([](pipespec_subject& s) { s.buffer = {}; }, "needs a buffer");
  expect_refused([](pipespec_subject& s) { s.framer.feed = nullptr; }, "framer needs all of");
  expect_refused([](pipespec_subject& s) { s.unread_fields = "metadata.pid counter.unit"; }, "\"counter.unit\"");
  expect_refused([](pipespec_subject& s) { s = {PIPESPEC_INTERFACE_VERSION}; },
                 "no encoder, decoder, framer or buffer");
}

TEST(Subject, ReadsNothingPastTheEndOfATableOfVersionOne) {
  pipespec_subject table = reference_subject();
  table.interface_version = 1;
  const Subject old(&table);
  EXPECT_TRUE(old.has_buffer());
  EXPECT_FALSE(old.has_framer());
}

// Some of each sweep and of the random inputs. ci/checks/subjects tries them all, optimised.
TEST(Subject, OursHasEveryPropertyWithoutAFindingOfEitherLevel) {
  std::vector<Property> all = generated_properties();
  std::ranges::move(recorded_properties(), std::back_inserter(all));
  for (const Property& property : all) {
    for (std::size_t input = 0; input < property.inputs(); input += 1 + (property.inputs() / 15)) {
      if (input >= property.sweep.small && input < property.sweep.count) continue;
      const Trial trial = property.trial_of(input, 0);
      const Outcome outcome = check(Subject(&reference_subject()), trial);
      EXPECT_TRUE(outcome.judged) << property.id << ' ' << describe(trial);
      for (const rules::Finding& finding : outcome.findings) ADD_FAILURE() << finding.message << describe(trial);
    }
  }
}

TEST(Subject, ATapeGivesTheInputThatItStandsFor) {
  for (const Property& property : generated_properties()) {
    for (const std::size_t input : {std::size_t{0}, property.sweep.small / 2, property.inputs() - 1}) {
      const generate::Tape tape = property.tape_of(input, 3);
      generate::Choices choices = generate::Choices::from_tape(tape);
      EXPECT_EQ(describe(property.draw(choices)), describe(property.trial_of(input, 3))) << property.id;
    }
  }
}

TEST(Values, AFlawIsNamedAndAnUnreadFieldIsNotTouched) {
  const wire::Packet directory = wire::Directory{.devices = {{1, 4, "a"}}};
  const pipespec_device device{1, 4, {nullptr, SIZE_MAX}};
  pipespec_packet value = *CPacket(directory).get();
  value.as.directory.devices = &device;
  EXPECT_THAT(from_subject(value, 44, {}).error().flaw, HasSubstr("device.name has the size"));
  const UnreadFields unread("device.name");
  EXPECT_EQ(from_subject(value, 44, unread).value(), unread.without_them(directory));
}

TEST(Subject, OursMakesTheSameChecksWithoutASink) {
  const Subject ours(&reference_subject());
  for (const Property& property : generated_properties()) {
    for (std::size_t index = 0; index < 50 && property.id.ends_with("damaged"); ++index) {
      const Input input = std::get<Damaged>(property.trial_of(property.sweep.count + index, 0)).input;
      const pipespec_input bare = input.to_c();
      EXPECT_EQ(ours.codec(input.type).decode(&bare, nullptr), ours.decode(input).status) << property.id << index;
      const auto value = legal_value(input);
      EXPECT_THAT(decodes_like_ours(ours, input, value ? &*value : nullptr).findings, ::testing::IsEmpty())
          << property.id << index;
    }
  }
}

TEST(Difference, NamesTheFieldAndIgnoresWhatAHostWould) {
  using Selection = wire::PeriodicSelection;
  const wire::Directory one{.devices = {{1, 4, "a"}, {2, 1, "b"}}};
  EXPECT_EQ(difference(wire::Directory{.devices = {{2, 1, "b"}, {1, 4, "a"}}}, one), std::nullopt);
  EXPECT_EQ(difference(wire::Directory{.devices = {{1, 4, "a"}, {2, 1, "\n"}}}, one),
            R"(device 1's name is "\n", not "b")");
  EXPECT_EQ(difference(wire::Directory{}, one), "the device count is 0, not 2");
  EXPECT_EQ(difference(Selection{5, {2, 1, 2}}, Selection{5, {1, 2}}), std::nullopt);
  EXPECT_EQ(difference(Selection{}, Selection{0}), std::nullopt);
  EXPECT_EQ(difference(Selection{}, Selection{1}), "the period is 0, not 1");
  EXPECT_EQ(difference(wire::JobSelection{}, wire::JobSelection{0}), std::nullopt);
  EXPECT_EQ(difference(wire::Metadata{.packets = {{wire::PacketType{0x10000}}}},
                       wire::Metadata{.packets = {{wire::PacketType{0x10007}}}}),
            std::nullopt);
  EXPECT_THAT(*difference(wire::Capture{}, one), HasSubstr("type word"));
}

// The rules that `table` breaks in the first inputs of a property.
std::set<std::string_view> broken_rules(const pipespec_subject& table, std::string_view id) {
  const std::vector<Property> all = generated_properties();
  const Property& property = *std::ranges::find(all, id, &Property::id);
  std::set<std::string_view> broken;
  std::size_t judged = 0;
  for (std::size_t input = 0; input < 40; ++input) {
    const Outcome outcome = check(Subject(&table), property.trial_of(property.sweep.count + input, 0));
    judged += outcome.judged ? 1 : 0;
    for (const rules::Finding& finding : outcome.findings) broken.insert(finding.rule->id);
  }
  EXPECT_GT(judged, 30);
  return broken;
}

TEST(LegalVariant, ACaptureSpreadOverAPacketForEachSample) {
  pipespec_subject table{PIPESPEC_INTERFACE_VERSION};
  table.codecs[PIPESPEC_PERIODIC_CAPTURE].encode = [](const pipespec_packet* value, pipespec_order order,
                                                      std::uint8_t* out, std::size_t room, std::size_t* written) {
    const auto capture = std::get<wire::Capture>(from_c(*value));
    *written = 0;
    for (const wire::Sample sample : capture.samples) {
      const auto size = encode(wire::Capture{.timestamp = capture.timestamp, .samples = {sample}}, order_from_c(order),
                               {out + *written, room - *written});
      if (!size) return PIPESPEC_NO_ROOM + 0;
      *written += *size;
    }
    return PIPESPEC_OK + 0;
  };
  EXPECT_THAT(broken_rules(table, "periodic-capture/encode"), ::testing::IsEmpty());
  EXPECT_THAT(broken_rules(table, "periodic-capture/encode-without-room"), ::testing::IsEmpty());
}

template <class Buffer>
pipespec_subject table_for() {
  pipespec_subject table{PIPESPEC_INTERFACE_VERSION};
  table.buffer = {
      [](std::size_t size) -> void* { return new Buffer(size); },
      [](void* self) { delete static_cast<Buffer*>(self); },
      [](void* self, std::size_t wanted, pipespec_span* span) {
        return static_cast<Buffer*>(self)->reserve(wanted, *span);
      },
      [](void* self, pipespec_span* span, std::size_t used) { static_cast<Buffer*>(self)->commit(*span, used); },
      [](void* self, pipespec_span* span) { return static_cast<Buffer*>(self)->read(*span); },
      [](void* self, pipespec_span* span, std::size_t used) { static_cast<Buffer*>(self)->release(*span, used); },
      Buffer::partial_release,
      !Buffer::partial_release};
  return table;
}

// Grants and reads stop at its end, and a read takes in several commits.
struct ByteRing {
  static constexpr bool partial_release = true;
  explicit ByteRing(std::size_t size) : bytes(size) {}
  bool window(std::size_t at, std::size_t most, pipespec_span& span) {
    span = {&bytes[at % bytes.size()], std::min(most, bytes.size() - (at % bytes.size()))};
    return span.size != 0;
  }
  bool reserve(std::size_t wanted, pipespec_span& span) {
    return window(head, std::min(wanted, bytes.size() - (head - tail)), span);
  }
  void commit(pipespec_span&, std::size_t used) { head += used; }
  bool read(pipespec_span& span) { return window(tail, head - tail, span); }
  void release(pipespec_span&, std::size_t used) { tail += used; }
  ByteVector bytes;
  std::size_t head = 0, tail = 0;
};

// Grants whole buffers, which are read in the order of their commits.
template <bool Leaks>
struct Pool {
  static constexpr bool partial_release = false;
  explicit Pool(std::size_t size) : bytes(8 * size) {
    for (std::size_t at = 0; at < bytes.size(); at += size) free.push_back({&bytes[at], size});
  }
  static bool take(std::deque<pipespec_span>& from, pipespec_span& span) {
    if (from.empty()) return false;
    span = from.front();
    from.pop_front();
    return true;
  }
  bool reserve(std::size_t, pipespec_span& span) { return take(free, span); }
  void commit(pipespec_span& span, std::size_t used) {
    if (used != 0) readable.push_back({span.data, used});
    if (used == 0 && (!Leaks || ++leaked > 5)) release(span, 0);
  }
  bool read(pipespec_span& span) { return take(readable, span); }
  void release(pipespec_span& span, std::size_t) { free.push_back({span.data, bytes.size() / 8}); }
  ByteVector bytes;
  std::deque<pipespec_span> free, readable;
  int leaked = 0;
};

TEST(LegalVariant, ARingOfBytesAndAPoolOfFixedBuffers) {
  EXPECT_THAT(broken_rules(table_for<ByteRing>(), "buffer/model"), ::testing::IsEmpty());
  EXPECT_THAT(broken_rules(table_for<Pool<false>>(), "buffer/model"), ::testing::IsEmpty());
}

TEST(BufferModel, NoticesAPoolThatHasLostMostOfItsBuffers) {
  using enum generate::BufferStep::Operation;
  generate::BufferPlan plan{64};
  for (int leak = 0; leak < 5; ++leak) plan.steps.insert(plan.steps.end(), {{reserve, 1}, {commit, 64}});
  const pipespec_subject table = table_for<Pool<true>>();
  EXPECT_THAT(check(Subject(&table), plan).findings.at(0).message,
              HasSubstr("takes 192 bytes, where a new one takes 512"));
}

}  // namespace
}  // namespace pipespec::subject
