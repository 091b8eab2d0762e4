// Our own codec, buffer, checker, client and host, under the generators that users get. The seed is fixed, so that a
// run cannot fail by chance. To try other inputs: RC_PARAMS="seed=7 max_success=10000".
#include "own_properties.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cstdlib>
#include <list>

#include "buffer/ring.h"
#include "client/reference_peer.h"
#include "subject/rapidcheck_gens.h"

namespace pipespec::fuzz {
namespace {

using generate::Choices;

[[maybe_unused]] const int seeded = setenv("RC_PARAMS", "seed=1", /*replace=*/0);

void require_none(const Failure& failure) {
  if (failure) RC_FAIL(*failure);
}

RC_GTEST_PROP(Property, EveryPacketRoundTrips, ()) {
  for (const wire::PacketKind& kind : wire::packet_kinds)
    require_none(round_trips(*gen::packet(kind.type), *gen::byte_order()));
}

RC_GTEST_PROP(Property, AnUnknownPacketRoundTrips, ()) {
  require_none(round_trips(*gen::packet(*gen::from_choices(generate::unknown_packet_type)), *gen::byte_order()));
}

RC_GTEST_PROP(Property, MetadataDecodesWhereverItsPartsLie, ()) {
  const auto placed = *gen::placed_metadata();
  RC_ASSERT(to_model(wire::decode_metadata(placed.body(), placed.order).value()) == placed.value);
}

RC_GTEST_PROP(Property, ADirectoryDecodesInEveryLayout, ()) {
  const auto placed = *gen::placed_directory({}, {*rc::gen::arbitrary<bool>(), *rc::gen::arbitrary<bool>()});
  const auto view = wire::DirectoryView::open(placed.body(), placed.order);
  require_none(subject::difference(to_model(view.value()).value(), placed.value));
}

RC_GTEST_PROP(Property, OurRingMatchesTheModel, ()) {
  buffer::Ring ring(256);
  std::list<buffer::Ring::Reservation> open;
  const auto reserve = [&](std::size_t wanted) {
    auto reservation = ring.reserve(wanted);
    return reservation ? open.emplace_back(std::move(*reservation)).bytes() : MutableBytes();
  };
  const auto commit = [&](MutableBytes grant, std::size_t used) {
    const auto found = std::ranges::find(open, grant.data(), [](const auto& one) { return one.bytes().data(); });
    found->commit(used);
    open.erase(found);
  };
  gen::check_buffer({.packet_size = 64,
                     .reserve = reserve,
                     .commit = commit,
                     .read = [&] { return ring.read(); },
                     .release = [&](std::size_t used) { ring.release(used); },
                     .partial_release = true,
                     .several_grants = true});
}

RC_GTEST_PROP(Property, AnyCutGivesTheSamePacketsAndFindings, ()) {
  Choices cuts = Choices::from_seed(*rc::gen::arbitrary<std::uint64_t>());
  const ByteVector stream = *gen::stream();
  require_none(cuts_agree(stream, read_with_checker({{stream}}), cuts));
}

TEST(Property, CutsCatchAReaderThatLosesAPieceShorterThanAHeader) {
  const auto careless = [](std::span<const Bytes> pieces) {
    std::vector<Bytes> kept(pieces.begin(), pieces.end());
    std::erase_if(kept, [](Bytes piece) { return piece.size() < wire::header_size; });
    return read_with_checker(kept);
  };
  bool caught = false;
  for (std::uint64_t seed = 0; seed < 40 && !caught; ++seed) {
    Choices choices = Choices::from_seed(seed);
    const ByteVector stream = generate::stream(choices);
    caught = cuts_agree(stream, careless({{stream}}), choices, careless).has_value();
  }
  EXPECT_TRUE(caught);
}

RC_GTEST_PROP(Property, OurClientAndHostBreakNoRuleInAnyConversation, (bool hostile)) {
  client::ReferencePeer peer({.order = *gen::byte_order()});
  require_none(breaks_no_rule(*gen::conversation({.hostile = hostile}), peer));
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
}  // namespace pipespec::fuzz
