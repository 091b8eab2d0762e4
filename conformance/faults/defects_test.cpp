// Proof that one fault is reported as one defect, and two faults as two. ci/checks/proof runs the disabled tests.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <random>

#include "certify/script_cases.h"
#include "host/in_memory.h"
#include "mutant.h"
#include "report/defects.h"

namespace pipespec::mutants {
namespace {

using ::testing::UnorderedElementsAre;

const std::vector<certify::NamedScript>& every_case() {
  static const auto scripts = certify::conformance_suite();
  return scripts;
}

report::CaseResult result_of(const Mutant& mutant, const certify::NamedScript& named) {
  // The long cases would take most of the time, so each runs only on the faults that it is there for.
  for (const char* word : {"many", "soak", "stall", "idle-link", "much", "values", "no-ack"}) {
    if (named.id.contains(word) && named.id != mutant.caught_by && named.id != mutant.name)
      return {.id = named.id, .outcome = {.verdict = conversation::Verdict::skip}};
  }
  rules::Settings settings;
  if (!mutant.caught_by.contains("soak") && !mutant.caught_by.contains("idle-link"))
    settings.soak = std::chrono::seconds(1);
  report::CircumstanceLog log;
  rules::Outcome outcome =
      host::run_in_memory(named.script, *make_peer(mutant),
                          {.settings = settings,
                           .observer = {.on_event = [&](const auto& event) { log.on(event); },
                                        .on_finding = [&](const auto& finding) { log.on_finding(finding); }}});
  return {.id = named.id,
          .profile = named.script.profile.value_or(conversation::Profile::core),
          .outcome = std::move(outcome),
          .circumstances = log.circumstances()};
}

report::Run certified(const Mutant& mutant) {
  report::Run run;
  for (const certify::NamedScript& named : every_case()) run.cases.push_back(result_of(mutant, named));
  run.defects = report::find_defects(run);
  return run;
}

std::vector<std::string> titles_of(const Mutant& mutant) {
  std::vector<std::string> titles;
  for (const report::Defect& defect : certified(mutant).defects) titles.push_back(defect.title);
  return titles;
}

std::string account_of_defects(const report::Run& run) {
  std::string text;
  for (const report::Defect& defect : run.defects) {
    text += fmt::format("    {}: {}, in {} cases such as {}\n", defect.title, run.rules_of(defect).front(),
                        run.cases_of(defect).size(), run.cases_of(defect).front());
  }
  return text;
}

// Named so that the long cases of both faults run.
Mutant pair_of(const Mutant& a, const Mutant& b) {
  Mutant pair = both(a, b);
  const bool b_leads = b.caught_by.contains("soak");
  std::tie(pair.caught_by, pair.name) =
      b_leads ? std::pair(b.caught_by, a.caught_by) : std::pair(a.caught_by, b.caught_by);
  return pair;
}

const report::Run& alone(const Mutant& fault) {
  static std::map<std::string_view, report::Run> runs;
  if (!runs.contains(fault.name)) runs.emplace(fault.name, certified(fault));
  return runs.at(fault.name);
}

// A case in which neither fault shows alone is not run again.
report::Run together(const Mutant& a, const Mutant& b) {
  report::Run run = alone(a);
  for (std::size_t index = 0; index < run.cases.size(); ++index) {
    if (run.cases[index].outcome.findings.empty() && alone(b).cases[index].outcome.findings.empty()) continue;
    run.cases[index] = result_of(pair_of(a, b), every_case()[index]);
  }
  run.defects = report::find_defects(run);
  return run;
}

// Whether `fault` still shows in its own case, and is not hidden behind the other fault of `pair`.
bool shows_in(const Mutant& pair, const Mutant& fault, const Mutant& other) {
  const auto named = std::ranges::find(every_case(), fault.caught_by, &certify::NamedScript::id);
  const auto breaks_rule = [&](const report::CaseResult& result) {
    return std::ranges::any_of(result.outcome.findings,
                               [&](const auto& found) { return found.rule->id == fault.rule; });
  };
  return !breaks_rule(alone(other).cases.at(static_cast<std::size_t>(named - every_case().begin()))) &&
         breaks_rule(result_of(pair, *named));
}

std::string_view area_of(std::string_view id) { return id.substr(0, id.find_first_of("./")); }

Mutant fault_named(std::string_view name) {
  const std::vector<Mutant> faults = planted_faults();
  return *std::ranges::find(faults, name, &Mutant::name);
}

// It reads once for each command, and loses what is not whole by then.
Mutant loses_split_commands() {
  return {.name = "loses-split-commands",
          .on_command =
              [](Tamper& t) {
                if (!std::exchange(t.kept, {}).empty()) drop(t);
              },
          .after_read = [](Tamper& t) { t.kept.assign(t.unfinished_command.begin(), t.unfinished_command.end()); }};
}

TEST(Defects, OneFaultUnderSeveralRulesIsOneAndOthersStayApart) {
  const Mutant three =
      both(both(loses_split_commands(), fault_named("per-job-ignored")), fault_named("throws-without-ack"));
  EXPECT_THAT(titles_of(three),
              UnorderedElementsAre("The program dies (SIGABRT) when the host hangs up",
                                   "Commands that arrive in two reads are lost", "Per-job selections get no echo"));
}

std::string_view gatord_verdict_of(const Mutant& mutant) {
  report::Run run;
  for (const certify::NamedScript& named : every_case()) {
    if (named.script.profile == conversation::Profile::gatord) run.cases.push_back(result_of(mutant, named));
  }
  return run.verdict_of(conversation::Profile::gatord);
}

TEST(GatordVerdict, CountsOnlyWhatHurtsWithGatord) {
  const Mutant never_echoes{.name = "never-echoes", .on_packet = on(wire::PacketType::periodic_selection, drop)};
  const Mutant eager{.name = "eager", .on_connect = [](Tamper& t) { t.command(wire::PacketType::ack); }};
  for (const Mutant& harmless : {never_echoes, eager, fault_named("per-job-ignored"), fault_named("header-read-once")})
    EXPECT_EQ(gatord_verdict_of(harmless), "pass") << harmless.name;
  for (const char* name : {"selection-ignored", "at-most-four-uids", "set-count-left-zero", "hangs-up-on-unlisted"})
    EXPECT_EQ(gatord_verdict_of(fault_named(name)), "fail") << name;
}

TEST(Defects, DISABLED_NineInTenFaultsGiveExactlyOne) {
  const std::vector<Mutant> faults = planted_faults();
  std::size_t right = 0;
  for (const Mutant& fault : faults) {
    const report::Run& run = alone(fault);
    right += run.defects.size() == 1 ? 1 : 0;
    fmt::print("{}{}\n{}", run.defects.size() == 1 ? "" : "SPLIT ", fault.name, account_of_defects(run));
  }
  fmt::print("{} of {} faults give exactly one defect\n", right, faults.size());
  EXPECT_GE(10 * right, 9 * faults.size());
}

// Every pair that breaks one rule, since those are the hard ones, and a sample of the rest.
TEST(Defects, DISABLED_FaultsThatBreakDifferentRulesAreNeverOne) {
  const std::vector<Mutant> faults = planted_faults();
  std::mt19937 random(0);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same sample every time
  std::size_t tried = 0;
  std::size_t hidden = 0;
  std::size_t merged = 0;
  for (auto a = faults.begin(); a != faults.end(); ++a) {
    for (auto b = a + 1; b != faults.end(); ++b) {
      const bool apart = area_of(a->rule) != area_of(b->rule) || area_of(a->caught_by) != area_of(b->caught_by);
      if (!apart || (a->rule != b->rule && random() % 50 != 0)) continue;
      const Mutant pair = pair_of(*a, *b);
      if (!shows_in(pair, *a, *b) || !shows_in(pair, *b, *a)) {
        ++hidden;
        continue;
      }
      ++tried;
      const report::Run run = together(*a, *b);
      merged += run.defects.size() < 2 ? 1 : 0;
      if (a->rule == b->rule) continue;
      EXPECT_GE(run.defects.size(), 2U) << a->name << " and " << b->name << '\n' << account_of_defects(run);
    }
  }
  fmt::print("{} of {} pairs give one defect; in {} more, one fault hides the other\n", merged, tried, hidden);
}

}  // namespace
}  // namespace pipespec::mutants
