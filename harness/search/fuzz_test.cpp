#include <gmock/gmock.h>

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "client/reference_peer.h"
#include "generate/choices.h"
#include "host/in_memory.h"
#include "search/client_side.h"
#include "search/copies.h"
#include "search/edits.h"
#include "search/fuzz.h"
#include "search/sitting.h"
#include "wire/selection.h"

namespace pipespec::search {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

// What a planted fault can see of the host's latest packet.
struct SeenByFault {
  wire::PacketType type{};
  std::vector<std::uint16_t> uids;
  bool split = false;
  unsigned activations = 0;
  unsigned connections = 0;
};
using PlantedFault = std::function<bool(const SeenByFault&)>;

// The reference client, which dies without a word when a fault says so.
class MortalPeer final : public conversation::Peer {
 public:
  explicit MortalPeer(const PlantedFault& fault) : fault_(fault) {}

  void on_connect(Time now, conversation::PeerOutput& out) override {
    framer_ = wire::Framer(native_order);
    seen_.split = false;
    ++seen_.connections;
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

bool no_fault(const SeenByFault&) { return false; }

rules::Outcome converse_with(const PlantedFault& fault, const script::Script& script, const Terms& terms = {}) {
  // Floods, and fast periods for seconds on end, are slow under the sanitizers. No fault here needs them.
  for (const script::Step& step : script.steps) {
    const auto* repeat = std::get_if<script::step::Repeat>(&step.action);
    if (repeat != nullptr && repeat->count > 10) return {conversation::Verdict::inconclusive};
  }
  MortalPeer peer(fault);
  return host::run_in_memory(script, peer, {.observer = observer_for(terms)}, {.steps = 400});
}

Converse with_fault(PlantedFault fault) {
  return [fault = std::move(fault)](const script::Script& script, const Terms& terms) {
    return converse_with(fault, script, terms);
  };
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
Searched search_with(const Converse& converse, std::uint64_t conversations, std::size_t jobs = 1,
                     std::uint64_t seed = 1) {
  Searched result;
  ClientSide side;
  result.tally = search(side, converse, {seed, std::chrono::hours(1), conversations, jobs},
                        {[&](const Cause& cause) { result.causes.push_back(cause); }}, base::Cancellation());
  return result;
}

const ClientSide& reference_side() {
  static const ClientSide side = [] {
    ClientSide met;
    met.meet(with_fault(no_fault));
    return met;
  }();
  return side;
}

script::Commands commands_in(std::string_view text) { return script::parse_tree(text).value().commands; }
Acts acts_in(std::string_view text) { return reference_side().acts_of(commands_in(text)).value(); }
Trigger trigger_in(std::string_view text) { return Trigger(acts_in(text)); }

std::vector<std::string> texts_of(const Edits& edits) {
  std::vector<std::string> texts;
  for (const script::Commands& edit : edits) texts.push_back(text_of(script::Tree{.commands = edit}));
  return texts;
}

Cause cause_of(rules::RuleId rule, std::string_view text) {
  return {{rule, rule->level}, commands_in(text), trigger_in(text), true, 9, 9};
}

Cause death_by(std::string_view text, std::string output, unsigned failures = 9) {
  Cause cause = cause_of("survival.program-lives", text);
  cause.finding.ending = {"SIGABRT", {}, std::move(output)};
  cause.failures = failures;
  return cause;
}

std::size_t defects_among(std::initializer_list<Cause> causes) { return group_into_defects(causes).size(); }

TEST(FuzzTrigger, IsFoundHoweverItIsSpelt) {
  const Trigger trigger = trigger_in("set 10ms 65535");
  EXPECT_EQ(trigger.name(), "uid-65535-selection");
  EXPECT_EQ(trigger.found_in(acts_in("list\nset 20ms first unknown\nstop")), 1);
  EXPECT_EQ(trigger.found_in(acts_in("send 0x00040000 u32:10000 ones:2")), 0);
  EXPECT_FALSE(trigger.found_in(acts_in("set 10ms all 65534\njob 1 65535")));
}

TEST(FuzzTrigger, CountsRepeatsAndKeepsOrder) {
  const Trigger trigger = trigger_in("enable\nenable\nenable\nstall");
  EXPECT_EQ(trigger.name(), "repeated-activation+stall");
  EXPECT_EQ(trigger.found_in(acts_in("repeat 3\nenable\nlist\nend\nstall")), 1);
  EXPECT_FALSE(trigger.found_in(acts_in("repeat 2\nenable\nend\nstall\nenable")));
}

// Users' known-failures files hold these names.
TEST(FuzzTrigger, KeepsItsNames) {
  const std::map<std::string_view, std::string_view> names{
      {"wait 10ms", "handshake"},
      {"ack\nexpect directory", "ack"},
      {"handshake manual\nack\nexpect directory", "late-ack+ack"},
      {"handshake manual\nreconnect", "late-ack+hang-up+reconnect"},
      {"hangup read", "shut-read"},
      {"raw u32:0", "partial-header"},
      {"header 0x00080000 0x1000000", "unfinished-oversized-unknown-packet"},
      {"send 0x00040000 u32:10000 zeros:1400", "many-uid-selection"},
      {"send 0x00050000 zeros:3", "malformed-job-selection"},
      {"send 0x00010000 zeros:1", "filled-ack"},
      {"cut 9\njoin\nenable\nlist\nend\nstop", "activation+split-header-request+selection"},
      {"cut 8\nlist", "request"},
      {"set 1 first\nstall\nwait 1s", "short-period-selection+stall+long-wait"}};
  for (const auto& [text, name] : names) EXPECT_EQ(trigger_in(text).name(), name);
}

TEST(FuzzTrigger, ReadsTheStreamAsTheClientWould) {
  EXPECT_TRUE(trigger_in("header 0x00030000 0x30000").found_in(acts_in("raw u32:0x30000\nlist")));
  EXPECT_EQ(reference_side().acts_of(commands_in("list\nraw ones:8")).error(), 1);
}

TEST(FuzzEdits, ReachIntoBlocksAndArguments) {
  const script::Commands commands = commands_in("repeat 3\nset 1s all 7\nlist\nend");
  EXPECT_THAT(texts_of(shorter_scripts(commands)),
              ::testing::IsSupersetOf({"", "set 1s all 7\nlist\n", "repeat 3\n  list\nend\n"}));
  EXPECT_THAT(
      texts_of(plainer_scripts(commands, reference_side())),
      ::testing::IsSupersetOf({"repeat 2\n  set 1s all 7\n  list\nend\n", "repeat 3\n  set 1s 7\n  list\nend\n",
                               "repeat 3\n  set 10ms all 7\n  list\nend\n", "repeat 3\n  stop\n  list\nend\n"}));
}

TEST(FuzzPlans, ArePrintedAndReadBack) {
  for (std::uint64_t number = 0; number < 400; ++number) {
    const script::Tree tree = reference_side().script_of(commands_of(reference_side().plan(1, number)));
    EXPECT_TRUE(script::parse_tree(text_of(tree)) == tree) << text_of(tree);
    EXPECT_TRUE(flatten(tree)) << text_of(tree);
  }
}

TEST(FuzzDefects, JoinDeathsWithOneThemeAndOneSymptom) {
  EXPECT_EQ(defects_among({death_by("hangup", "12:01 gone at 0x7f3a"), death_by("hangup write", "12:02 gone at 0x11")}),
            1);
  EXPECT_EQ(defects_among({death_by("hangup", "gone"), death_by("hangup write", "bad file")}), 2);
  EXPECT_EQ(defects_among({death_by("hangup", "Aborted"), death_by("cut 1\nlist", "Aborted")}), 2);
  EXPECT_EQ(defects_among({death_by("enable", ""), death_by("stop", "")}), 2);
  EXPECT_EQ(defects_among({death_by("enable\nstall", "gone", 2), death_by("hangup", "gone")}), 1);
}

TEST(FuzzDefects, JoinRulesThatOneUnusualThingBreaks) {
  EXPECT_EQ(defects_among({cause_of("directory.request-answered", "cut 1\nlist"),
                           cause_of("selection.periodic-echoed", "cut 1\nstop")}),
            1);
  EXPECT_EQ(defects_among({cause_of("capture.timestamps-rise", "set 10ms first"),
                           cause_of("selection.echo-matches", "set 10ms first")}),
            2);
}

TEST(FuzzDefects, JoinWhatFollowsInOneArea) {
  const Cause plain = cause_of("selection.echo-asked-for", "stop");
  EXPECT_EQ(defects_among({plain, cause_of("selection.echo-matches", "stop\nset 10ms first")}), 1);
  EXPECT_EQ(defects_among({plain, cause_of("capture.stops", "stop\nset 10ms first")}), 2);
}

TEST(FuzzSearch, FindsNothingInTheReferenceClient) {
  const Searched result = search_with(with_fault(no_fault), 30, 4);
  EXPECT_THAT(result.names(), IsEmpty());
  EXPECT_GT(result.tally.judged, 10);
  EXPECT_EQ(result.tally.judged + result.tally.unjudged, 30);
}

TEST(FuzzSearch, TellsSilentDeathsApartAndShrinksEach) {
  const PlantedFault faults = [](const SeenByFault& seen) {
    return seen.split || seen.activations == 3 || seen.uids.size() > 1000 || std::ranges::count(seen.uids, 65535) != 0;
  };
  const Searched result = search_with(with_fault(faults), 200);
  EXPECT_THAT(result.names(), UnorderedElementsAre("split-header-packet", "repeated-activation+repeated-deactivation",
                                                   "many-uid-selection", "uid-65535-selection"));
  for (const Cause& cause : result.causes) {
    const script::Tree tree = reference_side().script_of(cause.commands);
    EXPECT_TRUE(cause.certain()) << text_of(tree);
    EXPECT_LE(cause.commands.size(), 6) << text_of(tree);
    EXPECT_EQ(converse_with(faults, flatten(tree).value()).verdict, conversation::Verdict::fail);
  }
}

TEST(FuzzSearch, MeasuresAFlakyDeathAndReportsItOnce) {
  auto dice = generate::Choices::from_seed(1);
  const Searched result = search_with(with_fault([&](const SeenByFault& seen) {
                                        return seen.type == wire::PacketType::job_selection && dice.one_in(3);
                                      }),
                                      40);
  ASSERT_EQ(result.causes.size(), 1) << ::testing::PrintToString(result.names());
  EXPECT_THAT(result.names()[0], HasSubstr("job-selection"));
  EXPECT_GT(result.causes[0].failures, 0);
}

TEST(FuzzSearch, EndsWhenTheHandshakeAloneKills) {
  const Searched result = search_with(with_fault([](const auto&) { return true; }), 0, 4);
  ASSERT_THAT(result.names(), ElementsAre("handshake"));
  EXPECT_THAT(result.causes[0].commands, IsEmpty());
}

TEST(FuzzSearch, BlamesNoProgramThatIsOnlyTooSlowForItsHaste) {
  const auto slow = [](const script::Script& script, const Terms& terms) {
    if (script.haste == 1) return converse_with(no_fault, script, terms);
    if (terms.on_event) terms.on_event({conversation::EventKind::deadline});
    return rules::Outcome{conversation::Verdict::fail, "", {{"directory.request-answered", rules::Level::must}}};
  };
  const Searched result = search_with(slow, 12);
  EXPECT_THAT(result.names(), IsEmpty());
  EXPECT_GT(result.tally.shrinking, 0);
}

TEST(FuzzSearch, BlamesNoProgramWhoseCopiesKillEachOther) {
  std::atomic<std::size_t> bears = 100;
  const auto jealous = [&](const script::Script& script, const Terms& terms) {
    if (!terms.enough && !terms.on_event) bears = 1;
    return converse_with([&](const SeenByFault& seen) { return bears > 1 && !seen.uids.empty(); }, script, terms);
  };
  std::size_t causes = 0;
  ClientSide side;
  search(side, jealous, {.conversations = 10, .jobs = 1, .copies_it_bears = [&] { return bears.load(); }},
         {[&](const Cause&) { ++causes; }}, base::Cancellation());
  EXPECT_EQ(bears, 1);
  EXPECT_EQ(causes, 0);
}

TEST(FuzzSitting, GivesOneProgramSeveralConversations) {
  const Plan plan{.moves = {commands_in("barrier")}};
  const auto hold = [&](PlantedFault fault) {
    Sitting sitting{{plan, plan, plan, plan}};
    sitting.hold(with_fault(std::move(fault)), reference_side(), {}, std::chrono::hours(1), {});
    return sitting;
  };
  EXPECT_EQ(hold(no_fault).reached, 4);
  // No one conversation repeats this death, so all that went before is kept.
  const PlantedFault third_connection = [](const SeenByFault& seen) { return seen.connections == 3; };
  const Sitting fatal = hold(third_connection);
  EXPECT_EQ(fatal.reached, 3);
  ASSERT_EQ(fatal.suspects.size(), 1);
  EXPECT_EQ(
      converse_with(third_connection, flatten(reference_side().script_of(fatal.suspects[0].scripts.back())).value())
          .verdict,
      conversation::Verdict::fail);
}

TEST(FuzzCopies, FollowTheStartsUnlessTheirNumberWasGiven) {
  for (const std::size_t wanted : {0, 40}) {
    Copies copies(wanted);
    copies.on_start(std::chrono::milliseconds(5));
    const std::size_t before = copies.limit();
    copies.on_start(std::chrono::seconds(1));
    EXPECT_EQ(copies.limit(), wanted == 0 ? before - 1 : wanted);
  }
}

TEST(FuzzSearch, ASeedRepeatsTheRun) {
  const auto sent = [](std::uint64_t seed) {
    ByteVector stream;
    const auto converse = [&](const script::Script& script, const Terms& terms) {
      const auto on_event = [&](const conversation::Event& event) {
        if (event.side == wire::Sender::host) append(stream, event.bytes);
        if (terms.on_event) terms.on_event(event);
      };
      return converse_with(no_fault, script, {on_event});
    };
    search_with(converse, 6, 1, seed);
    return stream;
  };
  EXPECT_TRUE(sent(7) == sent(7));
  EXPECT_FALSE(sent(7) == sent(8));
}

TEST(FuzzSearch, KeepsWhatItHasWhenItIsInterrupted) {
  const base::Cancellation cancellation;
  const auto converse = [&](const script::Script& script, const Terms& terms) {
    rules::Outcome outcome = converse_with([](const SeenByFault& seen) { return !seen.uids.empty(); }, script, terms);
    if (outcome.verdict == conversation::Verdict::fail) cancellation.request();
    return outcome;
  };
  std::size_t causes = 0;
  ClientSide side;
  EXPECT_TRUE(search(side, converse, {.jobs = 2}, {[&](const Cause&) { ++causes; }}, cancellation).interrupted);
  EXPECT_GE(causes, 1);
}

TEST(Fuzz, HasNoVerdictWhenFewConversationsHadOne) {
  std::size_t runs = 0;
  const auto mostly_unjudged = [&](const script::Script&, const Terms&) {
    return rules::Outcome{++runs <= 3 ? conversation::Verdict::pass : conversation::Verdict::inconclusive, "it left"};
  };
  ClientSide side;
  const FuzzOptions options{.search = {.conversations = 256, .jobs = 1}, .out = ::testing::TempDir() + "fuzz-findings"};
  ::testing::internal::CaptureStdout();
  EXPECT_EQ(fuzz(side, mostly_unjudged, options, base::Cancellation()), report::ExitStatus::no_verdict);
  EXPECT_THAT(::testing::internal::GetCapturedStdout(), HasSubstr("only 2 of 256 conversations"));
}

}  // namespace
}  // namespace pipespec::search
