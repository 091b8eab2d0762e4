// Proof that the suite catches what is wrong and accepts what is legal. The disabled tests take minutes under the
// sanitizers, so ci/checks/proof runs them in the optimised build.
#include <gmock/gmock.h>

#include <future>
#include <set>

#include "certify/script_cases.h"
#include "host/in_memory.h"
#include "mutant.h"
#include "report/terminal.h"
#include "rules/replay.h"

namespace pipespec::mutants {
namespace {

using conversation::Verdict;

const std::vector<certify::NamedScript>& suite() {
  static const auto scripts = certify::conformance_suite();
  return scripts;
}

const script::Script& script_of(std::string_view id) {
  const auto found = std::ranges::find(suite(), id, &certify::NamedScript::id);
  if (found == suite().end()) throw std::runtime_error("no case " + std::string(id));
  return found->script;
}

std::set<std::string_view> rules_in(const rules::Outcome& outcome) {
  std::set<std::string_view> ids;
  for (const rules::Finding& finding : outcome.findings) ids.insert(finding.rule->id);
  return ids;
}

std::string account_of(const rules::Outcome& outcome) {
  std::string text = std::string(name_of(outcome.verdict)) + ' ' + outcome.reason + '\n';
  for (const rules::Finding& finding : outcome.findings) text += report::finding_text(finding);
  return text;
}

// Collects a transcript, and judges it again.
struct Recorded {
  std::string text = transcript_text(conversation::TranscriptHeader{});

  std::function<void(const conversation::Event&)> recorder() {
    return [this](const conversation::Event& event) {
      // A script is run again if the machine may have spoilt it.
      if (event.kind == conversation::EventKind::started) text = transcript_text(conversation::TranscriptHeader{});
      text += transcript_text(event);
    };
  }
  void expect_replays_as(const rules::Outcome& live, std::string_view name) const {
    const rules::Outcome replayed = rules::replay({{as_bytes(text)}}).value();
    EXPECT_TRUE(same_judgement(replayed, live))
        << name << ": " << account_of(live) << "replays as " << account_of(replayed);
  }
};

void expect_caught(const Mutant& fault, const rules::Outcome& outcome) {
  const bool must = rules::find_rule(fault.rule)->level == rules::Level::must;
  EXPECT_THAT(rules_in(outcome), ::testing::ElementsAre(fault.rule)) << fault.name << ": " << account_of(outcome);
  EXPECT_EQ(outcome.verdict, must ? Verdict::fail : Verdict::pass) << fault.name << ": " << account_of(outcome);
}

void expect_accepted(const Mutant& variant, std::string_view id, const rules::Outcome& outcome) {
  EXPECT_TRUE(outcome.verdict == Verdict::pass || outcome.verdict == Verdict::skip)
      << variant.name << " in " << id << ": " << account_of(outcome);
  if (variant.name == "reference") {
    EXPECT_THAT(rules_in(outcome), ::testing::IsEmpty()) << id;
  }
}

TEST(Proof, EachFaultBreaksItsOwnRuleAndNoOtherAndItsTranscriptAgrees) {
  for (const Mutant& fault : planted_faults()) {
    Recorded recorded;
    const rules::Outcome outcome =
        host::run_in_memory(script_of(fault.caught_by), *make_peer(fault), {.observer = {recorded.recorder()}});
    expect_caught(fault, outcome);
    recorded.expect_replays_as(outcome, fault.name);
  }
}

TEST(Proof, EveryRuleHasAFaultAndEveryCaseCatchesOne) {
  const std::vector<Mutant> faults = planted_faults();
  for (const rules::Rule& rule : rules::protocol_rules)
    EXPECT_NE(std::ranges::find(faults, rule.id, &Mutant::rule), faults.end()) << rule.id;
  for (const Mutant& fault : faults) EXPECT_EQ(std::ranges::count(faults, fault.name, &Mutant::name), 1) << fault.name;
  for (const auto& named : suite())
    EXPECT_NE(std::ranges::find(faults, named.id, &Mutant::caught_by), faults.end()) << named.id;
}

TEST(Proof, DISABLED_EveryLegalVariantPassesEveryCase) {
  for (const Mutant& variant : legal_variants()) {
    for (const auto& named : suite()) {
      Recorded recorded;
      const bool replayed = variant.name == "reference";
      const rules::Outcome outcome = host::run_in_memory(named.script, *make_peer(variant),
                                                         {.settings = {.soak = std::chrono::seconds(replayed ? 12 : 1)},
                                                          .observer = {replayed ? recorded.recorder() : nullptr}});
      // It is legal to report no event, but a case that needs one has then tested nothing.
      if (variant.name == "silent-timeline" && named.text.contains("expect work")) {
        EXPECT_EQ(outcome.verdict, Verdict::inconclusive) << named.id << ": " << account_of(outcome);
      } else {
        expect_accepted(variant, named.id, outcome);
      }
      if (replayed) recorded.expect_replays_as(outcome, named.id);
    }
  }
}

TEST(Proof, AProgramThatRunsNoJobsIsNeitherBlamedNorPassed) {
  const Mutant idle{.name = "idle", .on_packet = [](Tamper& t) {
                      if (word_of(t.type) > word_of(wire::PacketType::timeline_directory)) drop(t);
                    }};
  EXPECT_EQ(host::run_in_memory(script_of("capture/jobs"), *make_peer(idle)).verdict, Verdict::inconclusive);
}

TEST(Proof, ATimelineThatStopsWithNoSignOfWorkIsNeitherBlamedNorPassed) {
  using enum wire::PacketType;
  const Mutant stops{
      .name = "stops",
      .on_packet = edit<wire::Metadata>([](auto& metadata, Tamper&) { unlist(metadata, {job_selection}); }),
      .on_command = [](Tamper& t) {
        if (t.type == job_selection) drop(t);
        if (t.type == ack && t.received[ack] > 1) t.command(deactivate_timeline);
      }};
  EXPECT_EQ(host::run_in_memory(script_of("timeline/keeps-running"), *make_peer(stops)).verdict, Verdict::inconclusive);
}

TEST(Proof, AFloodExcusesLossOnlyWhereTheSocketMayHaveBeenFull) {
  const auto verdict_of = [](const std::string& flood, int answers) {
    const Mutant drops{.name = "drops", .on_packet = [answers](Tamper& t) {
                         if (t.sent[t.type] > answers) drop(t);
                       }};
    return host::run_in_memory(script::parse_script(flood).value(), *make_peer(drops)).verdict;
  };
  EXPECT_EQ(verdict_of("join\nrepeat 60\nlist\nend\nend", 20), Verdict::fail);
  EXPECT_EQ(verdict_of("join\nrepeat 60\nlist\nend\nend", 55), Verdict::pass);
  EXPECT_EQ(verdict_of("join\nrepeat 70\nlist\nend\nend", 20), Verdict::pass);
  EXPECT_EQ(verdict_of("repeat 100\nbarrier\nend", 90), Verdict::fail);
}

TEST(Proof, AnExcuseEndsAndASoftenedFindingNamesIt) {
  const Mutant deaf{.name = "deaf", .on_command = on(wire::PacketType::job_selection, drop)};
  const auto after = [&](const std::string& text) {
    return host::run_in_memory(script::parse_script(text + "\njob 0 all\nexpect echo").value(), *make_peer(deaf))
        .findings.at(0);
  };
  EXPECT_EQ(after("stall\nresume\nbarrier\nwait 1s\nbarrier").level, rules::Level::must);
  EXPECT_EQ(after("repeat 33\nenable\nwait 30ms\ndisable\nwait 30ms\nend").level, rules::Level::must);
  EXPECT_EQ(after("join\nrepeat 70\nlist\nend\nend\nbarrier\nwait 1s").level, rules::Level::must);
  EXPECT_THAT(std::string(after("stall\nresume").excuse), ::testing::HasSubstr("the host was not reading"));
  EXPECT_THAT(std::string(after("join\nrepeat 70\ndisable\nend\nend").excuse), ::testing::HasSubstr("flood"));
}

TEST(Proof, AFullSocketDoesNotExcuseCapturesAfterAnEchoedStop) {
  const Mutant floods{.name = "floods", .on_packet = [](Tamper& t) {
                        if (t.type == wire::PacketType::periodic_capture) t.kept = t.packet;
                        if (t.type != wire::PacketType::directory || t.kept.empty()) return;
                        const wire::Capture late{.timestamp = static_cast<std::uint64_t>(t.now.count()),
                                                 .samples = {{0, 1}}};
                        for (int count = 0; count < 200; ++count) t.send(late);
                      }};
  const auto script = script::parse_script("set 10ms 0\nexpect captures\nstop\nexpect echo\nwait 1s\nbarrier");
  EXPECT_EQ(host::run_in_memory(script.value(), *make_peer(floods)).verdict, Verdict::fail);
}

TEST(Proof, AClientThatNeverAnswersAgainAfterAStallFails) {
  const Mutant stuck{.name = "stuck", .on_command = on(wire::PacketType::directory_request, drop)};
  EXPECT_EQ(
      host::run_in_memory(script::parse_script("stall\nwait 1s\nresume\nbarrier").value(), *make_peer(stuck)).verdict,
      Verdict::fail);
}

TEST(Proof, EveryEndingReplaysWithItsReason) {
  const std::pair<const char*, Verdict> endings[] = {{"expect captures 3", Verdict::inconclusive},
                                                     {"set 10ms name:nothing", Verdict::skip},
                                                     {"profile core\nsend 0x00040000 01", Verdict::inconclusive},
                                                     {"set 1s first\nwait 600s", Verdict::inconclusive}};
  for (const auto& [text, verdict] : endings) {
    Recorded recorded;
    const Mutant quiet{.name = "quiet"};
    const rules::Outcome outcome =
        host::run_in_memory(script::parse_script(text).value(), *make_peer(quiet), {.observer = {recorded.recorder()}},
                            {.time = std::chrono::seconds(3)});
    EXPECT_EQ(outcome.verdict, verdict) << text;
    EXPECT_FALSE(outcome.reason.empty()) << text;
    recorded.expect_replays_as(outcome, text);
  }
}

TEST(Proof, AClientThatRefusesEverySelectionAsTooLongIsNotPassed) {
  const Mutant refuses{.name = "refuses",
                       .on_packet = edit<wire::Metadata>([](auto& metadata, Tamper&) { metadata.max_data_length = 0; }),
                       .on_command = [](Tamper& t) {
                         if (t.body_size() != 0) {
                           t.out->hung_up = true;
                           drop(t);
                         }
                       }};
  EXPECT_EQ(host::run_in_memory(script_of("selection/one-counter"), *make_peer(refuses)).verdict,
            Verdict::inconclusive);
}

TEST(Proof, AClockThatIsALittleAheadIsNotedAndNotFailed) {
  const Mutant drifts{.name = "drifts", .on_packet = edit<wire::Capture>([](auto& capture, Tamper&) {
                                          capture.timestamp += 100'000'000;
                                        })};
  const rules::Outcome outcome = host::run_in_memory(script_of("selection/one-counter"), *make_peer(drifts));
  EXPECT_THAT(rules_in(outcome), ::testing::ElementsAre("capture.timestamps-on-clock"));
  EXPECT_EQ(outcome.verdict, Verdict::pass);
}

TEST(Proof, AnotherClockIsOneFindingAtAnyDriftAndScale) {
  using namespace std::chrono_literals;
  for (const Duration drift : std::initializer_list<Duration>{-1h, -300ms, -15ms, 3ms, 228ms, 300ms, 24h}) {
    for (const double scale : {0.1, 0.8, 10.0}) {
      for (const bool wrong : {false, true}) {
        const Mutant client = wrong ? stamps_ahead_by(drift) : Mutant{};
        const rules::Outcome outcome =
            host::run_in_memory(script_of("capture/clock"), *make_peer(client), {.settings = {.timeout_scale = scale}},
                                {.monotonic_ahead = drift});
        EXPECT_EQ(rules_in(outcome),
                  wrong ? std::set<std::string_view>{"clock.monotonic-raw"} : std::set<std::string_view>{})
            << drift.count() << ' ' << scale << ' ' << account_of(outcome);
        EXPECT_THAT(outcome.unchecked, ::testing::IsEmpty());
      }
    }
  }
}

TEST(Proof, DISABLED_EveryOtherCaseIsJudgedOnTheClientsOwnClock) {
  const Mutant client = stamps_ahead_by(std::chrono::seconds(30));
  for (const auto& named : suite()) {
    if (named.id.ends_with("/clock")) continue;
    const rules::Outcome outcome =
        host::run_in_memory(named.script, *make_peer(client), {}, {.monotonic_ahead = std::chrono::seconds(30)});
    EXPECT_THAT(rules_in(outcome), ::testing::IsEmpty()) << named.id << ": " << account_of(outcome);
  }
}

TEST(Proof, ClocksThatAreTooCloseAreSaidToBeUnchecked) {
  const Duration drift = std::chrono::microseconds(300);
  const Mutant client = stamps_ahead_by(drift);
  const rules::Outcome outcome =
      host::run_in_memory(script_of("capture/clock"), *make_peer(client), {}, {.monotonic_ahead = drift});
  EXPECT_EQ(outcome.verdict, Verdict::pass);
  EXPECT_EQ(outcome.unchecked.at(0).rule, rules::RuleId("clock.monotonic-raw"));
}

TEST(Proof, ASampleGivesTheSameResultsThroughRealSockets) {
  const base::Cancellation cancellation;
  const bool isolate = live::can_isolate(true);
  std::vector<std::future<void>> runs;
  const auto start = [&](const Mutant& mutant, std::string_view id) {
    runs.push_back(std::async(isolate ? std::launch::async : std::launch::deferred, [&, id] {
      live::LiveClient client({{PIPESPEC_BINARY_DIR "/bin/pipespec-mutant-client", std::string(mutant.name)},
                               isolate,
                               std::chrono::seconds(60)},
                              cancellation);
      Recorded recorded;
      const rules::Outcome outcome = client.run(script_of(id), {.on_event = recorded.recorder()});
      mutant.rule.empty() ? expect_accepted(mutant, id, outcome) : expect_caught(mutant, outcome);
      recorded.expect_replays_as(outcome, mutant.name);
    }));
  };
  const std::vector<Mutant> faults = planted_faults();
  for (const char* name :
       {"wrong-magic", "length-counts-header", "name-offset-in-words", "stamps-in-microseconds", "period-doubled",
        "empty-body-does-not-stop", "deactivation-ignored", "no-post-job-capture", "captures-outlast-connection",
        "body-expected-at-once", "hangs-up-on-unknown", "throws-on-half-close"}) {
    const Mutant& fault = *std::ranges::find(faults, name, &Mutant::name);
    start(fault, fault.caught_by);
  }
  const std::vector<Mutant> variants = legal_variants();
  const std::pair<const char*, const char*> sample[] = {{"big-endian", "timeline/beside-captures"},
                                                        {"writes-cut-anywhere", "capture/jobs"},
                                                        {"in-flight-after-a-change", "capture/stop-with-empty-body"},
                                                        {"hangs-up-on-nonsense", "survival/short-selection"},
                                                        {"drops-when-host-stalls", "survival/answers-unread"}};
  for (const auto& [name, id] : sample) start(*std::ranges::find(variants, name, &Mutant::name), id);
  for (auto& run : runs) run.get();
}

}  // namespace
}  // namespace pipespec::mutants
