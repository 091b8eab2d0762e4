// Proof that the suite catches what is wrong and accepts what is legal.
#include <gmock/gmock.h>

#include <future>
#include <set>

#include "certify/script_cases.h"
#include "conversation/transcript.h"
#include "host/in_memory.h"
#include "mutant.h"
#include "report/terminal.h"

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
    return [this](const conversation::Event& event) { text += transcript_text(event); };
  }
  std::vector<rules::Finding> findings() const {
    rules::Checker checker({});
    conversation::TranscriptReader reader([](const auto&) {},
                                          [&](const conversation::Event& event) { checker.on(event); });
    EXPECT_TRUE(reader.feed(text) && reader.finish());
    return checker.findings();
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
        host::run_in_memory(script_of(fault.caught_by), *make_peer(fault), {.on_event = recorded.recorder()});
    expect_caught(fault, outcome);
    EXPECT_EQ(recorded.findings(), outcome.findings) << fault.name;
  }
}

TEST(Proof, EveryRuleHasAFaultAndEveryCaseCatchesOne) {
  const std::vector<Mutant> faults = planted_faults();
  for (const rules::Rule& rule : rules::protocol_rules)
    EXPECT_NE(std::ranges::find(faults, rule.id, &Mutant::rule), faults.end()) << rule.id;
  for (const auto& named : suite())
    EXPECT_NE(std::ranges::find(faults, named.id, &Mutant::caught_by), faults.end()) << named.id;
}

TEST(Proof, EveryLegalVariantPassesEveryCase) {
  for (const Mutant& variant : legal_variants()) {
    for (const auto& named : suite())
      expect_accepted(variant, named.id, host::run_in_memory(named.script, *make_peer(variant)));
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
      EXPECT_EQ(recorded.findings(), outcome.findings) << mutant.name;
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
