#include <gmock/gmock.h>

#include <mutex>

#include "client/reference_peer.h"
#include "generate/choices.h"
#include "host/in_memory.h"
#include "search/search.h"
#include "wire/selection.h"

namespace pipespec::search {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

// What a planted fault can see of the host's latest packet.
struct SeenByFault {
  wire::PacketType type{};
  std::vector<std::uint16_t> uids;
  bool split = false;
  unsigned activations = 0;
};
using PlantedFault = std::function<bool(const SeenByFault&)>;

// The reference client, which dies without a word when a fault says so.
class MortalPeer final : public conversation::Peer {
 public:
  explicit MortalPeer(const PlantedFault& fault) : fault_(fault) {}

  void on_connect(Time now, conversation::PeerOutput& out) override {
    framer_ = wire::Framer(native_order);
    seen_.split = false;
    peer_.on_connect(now, out);
  }
  void on_bytes(Time now, Bytes bytes, conversation::PeerOutput& out) override {
    peer_.on_bytes(now, bytes, out);
    framer_.feed(bytes);
    for (; framer_.next() == wire::Framer::Status::done; seen_.split = false) {
      const wire::Frame& frame = framer_.frame();
      seen_.type = frame.header.type;
      seen_.activations += seen_.type == wire::PacketType::activate_timeline && !std::exchange(active_, true) ? 1 : 0;
      active_ = active_ && seen_.type != wire::PacketType::deactivate_timeline;
      const auto selection = wire::decode_periodic_selection(frame.body(), frame.order);
      seen_.uids.clear();
      if (seen_.type == wire::PacketType::periodic_selection && selection) seen_.uids = selection->uids.to_vector();
      if (fault_(seen_)) out.death = "SIGSEGV";
    }
    seen_.split = !framer_.partial().empty() && !framer_.header() && bytes.size() < wire::header_size;
  }
  void on_disconnect(Time now, conversation::PeerOutput& out) override { peer_.on_disconnect(now, out); }
  void on_wake(Time now, conversation::PeerOutput& out) override { peer_.on_wake(now, out); }
  Time wake_time() const override { return peer_.wake_time(); }

 private:
  const PlantedFault& fault_;
  client::ReferencePeer peer_;
  wire::Framer framer_;
  SeenByFault seen_;
  bool active_ = false;
};

rules::Outcome converse_with(const PlantedFault& fault, const script::Script& script,
                             const host::Observer& hooks = {}) {
  // Floods, and fast periods for seconds on end, are slow under the sanitizers. No fault here needs them.
  for (const script::Step& step : script.steps) {
    const auto* repeat = std::get_if<script::step::Repeat>(&step.action);
    if (repeat != nullptr && repeat->count > 10) return {conversation::Verdict::inconclusive};
  }
  MortalPeer peer(fault);
  return host::run_in_memory(script, peer, {.observer = {hooks.on_event}}, {.steps = 300});
}

struct Searched {
  std::vector<Cause> causes;
  SearchTally tally;

  std::vector<std::string> names() const {
    std::vector<std::string> names;
    std::ranges::transform(causes, std::back_inserter(names), &Cause::name);
    return names;
  }
};

// The count ends it, not the time, so a slow machine finds the same.
Searched search_with(const Converse& converse, SearchOptions options) {
  options.duration = std::chrono::hours(1);
  Searched result;
  const auto on_cause = [&](const Cause& cause, std::span<const std::string> replaced) {
    std::erase_if(result.causes, [&](const Cause& one) { return std::ranges::count(replaced, one.name()) != 0; });
    result.causes.push_back(cause);
  };
  result.tally = search_client(converse, options, {on_cause}, base::Cancellation());
  return result;
}

Searched search_for(const PlantedFault& fault, std::uint64_t conversations, std::size_t jobs = 1) {
  return search_with(std::bind_front(converse_with, fault), {.seed = 1, .conversations = conversations, .jobs = jobs});
}

const rules::Status& reference_status() {
  static const rules::Status status = [] {
    rules::Checker checker({});
    converse_with([](const auto&) { return false; }, *script::parse_script(""),
                  {.on_event = [&](const conversation::Event& event) { checker.on(event); }});
    return checker.status();
  }();
  return status;
}

std::vector<Act> acts_in(std::string_view text) {
  return acts_of(script::parse_script(text).value(), reference_status()).value();
}
Trigger trigger_in(std::string_view text) { return {acts_in(text), reference_status()}; }

Cause death_by(std::string_view text, std::string output, unsigned failures = 9) {
  return {{"survival.program-lives",
           rules::Level::must,
           "died",
           {},
           conversation::Ending{"SIGABRT", {}, std::move(output)}},
          split_lines(text),
          trigger_in(text),
          acts_in(text),
          true,
          9,
          failures};
}

TEST(FuzzTrigger, IsFoundHoweverItIsSpelt) {
  const Trigger trigger = trigger_in("set 10ms 65535");
  EXPECT_EQ(trigger.name(), "uid-65535-selection");
  EXPECT_EQ(trigger.found_in(acts_in("list\nset 20ms first unknown\nstop")), 2);
  EXPECT_EQ(trigger.found_in(acts_in("send 0x00040000 u32:10000 ones:2")), 1);
  EXPECT_FALSE(trigger.found_in(acts_in("set 10ms all 65534\njob 1 65535")));
}

TEST(FuzzTrigger, CountsRepeatsAndKeepsOrder) {
  const Trigger trigger = trigger_in("enable\nenable\nstall");
  EXPECT_EQ(trigger.name(), "repeated-activation+stall");
  EXPECT_EQ(trigger.found_in(acts_in("repeat 2\nenable\nlist\nend\nstall")), 5);
  EXPECT_FALSE(trigger.found_in(acts_in("enable\nstall\nenable")));
}

TEST(FuzzTrigger, TellsTheUsualHandshakeFromAWrittenOne) {
  EXPECT_EQ(trigger_in("wait 10ms").name(), "handshake");
  EXPECT_EQ(trigger_in("ack\nexpect directory").name(), "ack");
  EXPECT_EQ(trigger_in("handshake manual\nack\nexpect directory").name(), "late-ack+ack");
  EXPECT_EQ(trigger_in("handshake manual\nreconnect").name(), "late-ack+hang-up+reconnect");
}

TEST(FuzzTrigger, ReadsTheStreamAsTheClientWould) {
  EXPECT_TRUE(trigger_in("header 0x00030000 0x30000").found_in(acts_in("raw u32:0x30000\nlist")));
  EXPECT_EQ(trigger_in("cut 9\njoin\nenable\nlist\nend\nstop").name(), "activation+split-header-request+selection");
  EXPECT_EQ(trigger_in("cut 8\nlist").name(), "request");
}

TEST(FuzzTrigger, RefusesALineThatWouldAnnounceTooMuch) {
  EXPECT_EQ(acts_of(*script::parse_script("list\nraw ones:8"), reference_status()).error(), 2);
}

TEST(FuzzEdits, MakeAFloodLongAndACycleThatWaitsOnlyALittleLonger) {
  EXPECT_THAT(harder_script({"repeat 60", "list", "end", "repeat 10", "enable", "wait 30ms", "end"}),
              ElementsAre("repeat 16000", "list", "end", "repeat 40", "enable", "wait 30ms", "end"));
}

TEST(FuzzCause, IsOneWhateverItsSignalAndWords) {
  EXPECT_TRUE(death_by("hangup", "").explains(death_by("hangup", "what(): gone")));
  EXPECT_TRUE(death_by("set 1 first", "12:01 bad 0x7f3a\n").explains(death_by("set 1 65535", "12:02 bad 0x11\n\n")));
}

TEST(FuzzCause, IsNotHiddenBySilenceOrByTheSameWords) {
  EXPECT_FALSE(death_by("hangup", "").explains(death_by("hangup read", "")));
  EXPECT_FALSE(death_by("hangup", "Aborted").explains(death_by("enable", "Aborted")));
  EXPECT_FALSE(
      death_by("enable", "SUMMARY: in f\nABORTING", 2).explains(death_by("stop", "SUMMARY: in g\nABORTING", 2)));
}

TEST(FuzzCause, GivesWayToASurerScript) {
  const Cause blurred = death_by("enable\nhangup", "", 3);
  EXPECT_TRUE(blurred.explains(death_by("hangup", "")));
  EXPECT_TRUE(blurred.yields_to(death_by("hangup", "")));
  EXPECT_FALSE(death_by("hangup", "").yields_to(blurred));
}

TEST(FuzzCause, IsNotWhatOnlyFollowsFromADeathOrFromLostFraming) {
  const auto in_packet = [](rules::RuleId rule, std::uint64_t packet) {
    return rules::Finding{rule, rule->level, "", rules::Place{packet}};
  };
  const rules::Finding early = in_packet("directory.uids-unique", 2);
  const rules::Finding garbled = in_packet("capture.uids-once", 8);
  const rules::Finding lost = in_packet("framing.type-known", 9);
  const rules::Finding death = death_by("hangup", "").finding;
  EXPECT_THAT(own_findings({early, garbled}), ElementsAre(early, garbled));
  EXPECT_THAT(own_findings({early, garbled, lost, in_packet("capture.length-fits", 10)}), ElementsAre(early, lost));
  EXPECT_THAT(own_findings({early, lost, death}), ElementsAre(death));
}

TEST(FuzzSearch, FindsNothingInTheReferenceClient) {
  const Searched result = search_for([](const auto&) { return false; }, 30, 4);
  EXPECT_THAT(result.names(), IsEmpty());
  EXPECT_GT(result.tally.judged, 10);
}

TEST(FuzzSearch, TellsSilentDeathsApartAndShrinksEach) {
  const PlantedFault faults = [](const SeenByFault& seen) {
    return seen.split || seen.activations == 3 || seen.uids.size() > 1000 || std::ranges::count(seen.uids, 65535) != 0;
  };
  const Searched result = search_for(faults, 150);
  EXPECT_THAT(result.names(), UnorderedElementsAre("split-header-packet", "repeated-activation+repeated-deactivation",
                                                   "many-uid-selection", "uid-65535-selection"));
  for (const Cause& cause : result.causes) {
    EXPECT_TRUE(cause.certain()) << join_lines(cause.lines);
    EXPECT_LE(cause.lines.size(), 8) << join_lines(cause.lines);
    EXPECT_EQ(converse_with(faults, *script::parse_script(join_lines(cause.lines))).verdict,
              conversation::Verdict::fail);
  }
}

TEST(FuzzSearch, MeasuresAFlakyDeathAndReportsItOnce) {
  auto dice = generate::Choices::from_seed(1);
  const Searched result = search_for(
      [&](const SeenByFault& seen) { return seen.type == wire::PacketType::job_selection && dice.one_in(3); }, 40);
  ASSERT_EQ(result.causes.size(), 1) << ::testing::PrintToString(result.names());
  EXPECT_THAT(result.names()[0], ::testing::HasSubstr("job-selection"));
  EXPECT_GT(result.causes[0].failures, 0);
}

TEST(FuzzSearch, EndsWhenTheHandshakeAloneKills) {
  const Searched result = search_for([](const auto&) { return true; }, 0, 4);
  ASSERT_THAT(result.names(), ElementsAre("handshake"));
  EXPECT_THAT(result.causes[0].lines, ElementsAre(full_watch));
}

TEST(FuzzSearch, ASeedRepeatsTheConversationsWithAnyJobs) {
  const auto sent = [](std::uint64_t seed, std::size_t jobs) {
    std::mutex mutex;
    std::multiset<ByteVector> streams;
    const auto converse = [&](const script::Script& script, const host::Observer& hooks) {
      ByteVector stream;
      const auto on_event = [&](const conversation::Event& event) {
        if (event.side == wire::Sender::host) append(stream, event.bytes);
        if (hooks.on_event) hooks.on_event(event);
      };
      rules::Outcome outcome = converse_with([](const auto&) { return false; }, script, {on_event});
      const std::scoped_lock lock(mutex);
      streams.insert(stream);
      return outcome;
    };
    search_with(converse, {.seed = seed, .conversations = 4, .jobs = jobs});
    return streams;
  };
  EXPECT_TRUE(sent(7, 1) == sent(7, 4));
  EXPECT_FALSE(sent(7, 1) == sent(8, 1));
}

TEST(FuzzSearch, KeepsWhatItHasWhenItIsInterrupted) {
  const base::Cancellation cancellation;
  const auto converse = [&](const script::Script& script, const host::Observer& hooks) {
    rules::Outcome outcome = converse_with([](const SeenByFault& seen) { return !seen.uids.empty(); }, script, hooks);
    if (outcome.verdict == conversation::Verdict::fail) cancellation.request();
    return outcome;
  };
  std::size_t causes = 0;
  EXPECT_TRUE(search_client(converse, {.jobs = 2}, {[&](const auto&...) { ++causes; }}, cancellation).interrupted);
  EXPECT_GE(causes, 1);
}

}  // namespace
}  // namespace pipespec::search
