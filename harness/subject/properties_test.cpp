// Our own codec, buffer, checker, client and host under RapidCheck. To try other inputs, or to repeat a failure, set
// RC_PARAMS as RapidCheck prints it: RC_PARAMS="seed=7 max_success=10000".
#include "subject/properties.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include "client/reference_peer.h"
#include "generate/packets.h"
#include "generate/streams.h"
#include "subject/own_properties.h"
#include "subject/reference.h"

namespace pipespec::subject {
namespace {

using generate::Choices;
using Check = std::function<Failure(Choices&)>;

// RapidCheck makes and shrinks bytes, as a fuzzer does, and the choices are drawn from those.
Failure rapid_check(const std::string& name, int runs, const Check& check) {
  rc::detail::TestParams params = rc::detail::configuration().testParams;
  if (std::getenv("RC_PARAMS") == nullptr) params = {.seed = std::hash<std::string>()(name), .maxSuccess = runs};
  const auto noise = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>());
  const auto words = rc::gen::container<std::vector<std::uint64_t>>(noise);
  const auto property = [&] {
    const std::vector<std::uint64_t> drawn = *words;
    Choices choices = Choices::from_bytes({reinterpret_cast<const std::uint8_t*>(drawn.data()), 8 * drawn.size()});
    if (const Failure failure = check(choices)) RC_FAIL(*failure);
  };
  rc::detail::TestListenerAdapter quiet;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{name, name}, params, quiet);
  if (result.is<rc::detail::SuccessResult>()) return std::nullopt;
  std::ostringstream text;
  rc::detail::printResultMessage(result, text);
  text << "\nagain: RC_PARAMS=\"seed=" << params.seed << " max_success=" << params.maxSuccess << '"';
  return text.str();
}

void expect_holds(const std::string& name, int runs, const Check& check) {
  if (const Failure failure = rapid_check(name, runs, check)) ADD_FAILURE() << name << ": " << *failure;
}

Failure reference_passes(const Trial& trial) {
  const Outcome outcome = check(Subject(&reference_subject()), trial);
  if (!outcome.judged) return "not judged\n" + describe(trial);
  if (outcome.findings.empty()) return std::nullopt;
  return std::string(outcome.findings[0].rule->id) + ": " + outcome.findings[0].message + "\n" + describe(trial);
}

TEST(Property, EveryPacketRoundTrips) {
  expect_holds("round trip", 400, [](Choices& c) {
    const ByteOrder order = generate::byte_order(c);
    const wire::PacketType type = c.one_in(16) ? generate::unknown_packet_type(c) : generate::packet_type(c);
    return round_trips(generate::packet(c, type), order);
  });
}

// Layouts, damage, lack of room and the buffer's model.
TEST(Property, OurSubjectHasEveryOneWithoutAFindingOfEitherLevel) {
  for (const Property& property : generated_properties())
    expect_holds(property.id, 40, [&](Choices& c) { return reference_passes(property.draw(c)); });
}

TEST(Property, OurSubjectPassesEveryRecordedVector) {
  for (const Property& property : recorded_properties()) {
    for (std::size_t input = 0; input < property.inputs(); ++input)
      EXPECT_EQ(reference_passes(property.trial_of(input, 0)), std::nullopt) << property.id;
  }
}

TEST(Property, AnyCutGivesTheSamePacketsAndFindings) {
  expect_holds("cuts", 150, [](Choices& c) { return cuts_agree(generate::stream(c), c); });
}

TEST(Property, CutsCatchAReaderThatLosesAPieceShorterThanAHeader) {
  const auto careless = [](std::span<const Bytes> pieces) {
    std::vector<Bytes> kept(pieces.begin(), pieces.end());
    std::erase_if(kept, [](Bytes piece) { return piece.size() < wire::header_size; });
    return read_with_checker(kept);
  };
  EXPECT_NE(rapid_check("cuts", 150, [&](Choices& c) { return cuts_agree(generate::stream(c), c, careless); }),
            std::nullopt);
}

TEST(Property, OurClientAndHostBreakNoRuleInAnyConversation) {
  for (const bool hostile : {false, true}) {
    expect_holds(hostile ? "hostile" : "legal", 40, [&](Choices& c) {
      client::ReferencePeer peer({.order = generate::byte_order(c)});
      return breaks_no_rule(generate::conversation(c, {.hostile = hostile}), peer);
    });
  }
}

TEST(Property, ConversationsCatchAClientThatTakesOneCommandFromEachRead) {
  struct Careless : conversation::Peer {
    void on_connect(Time now, conversation::PeerOutput& out) override { sound.on_connect(now, out); }
    void on_bytes(Time now, Bytes bytes, conversation::PeerOutput& out) override {
      const auto header = wire::Reader(bytes, native_order).record<wire::header_size>(0);
      sound.on_bytes(now, header ? bytes.first(std::min<std::size_t>(bytes.size(), 8 + header->u32<4>())) : bytes, out);
    }
    void on_disconnect(Time now, conversation::PeerOutput& out) override { sound.on_disconnect(now, out); }
    void on_wake(Time now, conversation::PeerOutput& out) override { sound.on_wake(now, out); }
    Time wake_time() const override { return sound.wake_time(); }
    client::ReferencePeer sound;
  };
  bool caught = false;
  for (std::uint64_t seed = 0; seed < 40 && !caught; ++seed) {
    Choices choices = Choices::from_seed(seed);
    Careless peer;
    caught = breaks_no_rule(generate::conversation(choices), peer).has_value();
  }
  EXPECT_TRUE(caught);
}

}  // namespace
}  // namespace pipespec::subject
