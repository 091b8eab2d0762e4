#include <gmock/gmock.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "base/text.h"
#include "report/defects.h"
#include "report/documents.h"
#include "report/report_files.h"
#include "report/rule_text.h"
#include "report/terminal.h"
#include "rules/checker.h"
#include "wire/packet.h"
#include "wire/test_support.h"

namespace pipespec::report {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view hostile = "<script>alert(1)</script>]]>&\"'{{again}}\x1b[2J\xff\xc3\r\x07\xef\xbf\xbe";

CaseResult case_with(std::string id, Verdict verdict, std::vector<rules::Finding> findings = {}) {
  return {.id = std::move(id), .again = "again", .outcome = {.verdict = verdict, .findings = std::move(findings)}};
}

CaseResult death_in(std::string id) {
  return case_with(std::move(id), Verdict::fail, {{"survival.program-lives", rules::Level::must, "died"}});
}

Run run_of(std::vector<CaseResult> cases, std::string_view known = "") {
  Run run{.cases = std::move(cases), .known = {"known.txt", parse_known_failures(known).value()}};
  run.defects = find_defects(run);
  return run;
}

Run hostile_run() {
  const std::string text(hostile);
  const rules::Place place{2, wire::PacketType::directory, 18, 2, 16, {'<', 'b', 0xab, 0xcd, 0x1b}};
  CaseResult failed = case_with(
      text, Verdict::fail,
      {{"survival.program-lives", rules::Level::must, text, place, conversation::Ending{"SIGABRT", {}, text}}});
  failed.summary = text;
  failed.circumstances = {{text}};
  failed.again = base::shell_command(std::array{text});
  failed.outcome.client = wire::Metadata{.info = text, .process_name = text};
  failed.outcome.exchange = {{.what = text}};
  CaseResult skipped = case_with("a/skipped", Verdict::skip);
  skipped.outcome.reason = text;
  Run run = run_of({failed, skipped, case_with("a/unsure", Verdict::inconclusive), case_with("a/fine", Verdict::pass)});
  run.tested = text;
  return run;
}

TEST(Text, KeepsUnicodeAndEscapesTheRest) {
  EXPECT_EQ(base::printable("caf\xc3\xa9 \"a\\b\"\t\x1b\xff"), "caf\xc3\xa9 \"a\\b\"\\t\\x1b\\xff");
  EXPECT_EQ(base::shell_command(std::array<std::string, 5>{"./a-b", "", "it's $x", "a\nb", "*"}),
            R"(./a-b '' 'it'\''s $x' $'a\x0ab' '*')");
}

TEST(Reports, AClientsTextStaysText) {
  const report::Run run = hostile_run();
  const std::string shown = verdict_line(run.cases[1].outcome, run.cases[0].id) + summary_text(run);
  for (const std::string& text :
       {shown, json_report(run), junit_report(run), html_report(run), known_failures_text(run)}) {
    EXPECT_EQ(text.find_first_of("\x1b\xff\r\x07\xbe"), std::string::npos) << text;
    EXPECT_THAT(text, HasSubstr("alert(1)"));
  }
  EXPECT_THAT(html_report(run), Not(HasSubstr("<script")));
  EXPECT_THAT(html_report(run), HasSubstr("3c 62 <mark>ab</mark> <mark>cd</mark> 1b"));
}

TEST(Reports, JUnitCountsEachVerdict) {
  pugi::xml_document document;
  ASSERT_TRUE(document.load_string(junit_report(hostile_run()).c_str()));
  const pugi::xml_node suite = document.child("testsuites").child("testsuite");
  for (const auto& [attribute, element] :
       {std::pair{"failures", "failure"}, {"errors", "error"}, {"skipped", "skipped"}}) {
    EXPECT_EQ(suite.attribute(attribute).as_int(), 1);
    EXPECT_EQ(suite.select_nodes((std::string("testcase/") + element).c_str()).size(), 1U);
  }
  EXPECT_EQ(suite.attribute("tests").as_int(), 4);
  EXPECT_EQ(suite.child("testcase").attribute("name").value(), base::printable(hostile));
}

// Programs that read format 1 rely on every key of the sample, with its meaning.
TEST(Reports, JsonKeepsEveryKeyOfFormatOne) {
  const auto sample =
      nlohmann::json::parse(test_support::read_text_file(PIPESPEC_SOURCE_DIR "/harness/report/report-format-1.json"))
          .flatten();
  CaseResult died = death_in("survival/hang-up");
  died.outcome.findings[0].ending = {"SIGABRT", {}, "last words\n"};
  died.outcome.findings[0].place = {2, wire::PacketType::directory, 196, 4, 196, {}};
  died.outcome.client = wire::Metadata{.info = "ArmNN", .process_name = "app"};
  const auto ours = nlohmann::json::parse(json_report(run_of({died}, "capture.stops *"))).flatten();
  ASSERT_GT(sample.size(), 20U);
  for (const auto& [key, value] : sample.items()) EXPECT_EQ(ours.value(key, nlohmann::json()), value) << key;
}

TEST(KnownFailures, ExcuseOnlyTheirOwnRuleAndCases) {
  EXPECT_EQ(run_of({death_in("a/1")}, "survival.program-lives a/*").exit_status(), ExitStatus::kept);
  EXPECT_EQ(run_of({death_in("a/1"), death_in("b/1")}, "survival.program-lives a/*").exit_status(), ExitStatus::broken);
  EXPECT_EQ(run_of({death_in("a/1")}, "capture.stops a/* flaky").exit_status(), ExitStatus::broken);
  EXPECT_EQ(run_of({death_in("a/1")}, "survival.program-lives a/*").verdict_of(conversation::Profile::core), "fail");
}

TEST(KnownFailures, MustKeepFailingUnlessFlakyOrNotFullyRun) {
  const CaseResult passed = case_with("a/1", Verdict::pass);
  report::Run run = run_of({passed}, "\nsurvival.program-lives a/*");
  EXPECT_EQ(run.exit_status(), ExitStatus::broken);
  EXPECT_THAT(stale_text(run), HasSubstr("known.txt:2: survival.program-lives no longer fails in a/*"));
  run.left_out = {{"a/2", conversation::Profile::core}};
  EXPECT_EQ(run.exit_status(), ExitStatus::kept);
  EXPECT_EQ(run.verdict_of(conversation::Profile::core), "partial");
  run = run_of({passed}, "survival.program-lives no-such-case");
  EXPECT_EQ(run.exit_status(), ExitStatus::kept);
  run.is_suite = true;
  EXPECT_EQ(run.exit_status(), ExitStatus::broken);
  EXPECT_EQ(run_of({passed}, "survival.program-lives a/* flaky").exit_status(), ExitStatus::kept);
  EXPECT_EQ(run_of({case_with("a/1", Verdict::inconclusive)}, "survival.program-lives a/*").exit_status(),
            ExitStatus::no_verdict);
}

TEST(KnownFailures, StayWhereTheirRuleCouldNotBeChecked) {
  CaseResult passed = case_with("a/1", Verdict::pass);
  passed.outcome.unchecked = {{"clock.monotonic-raw", "the clocks are too close"}};
  const report::Run run = run_of({passed}, "clock.monotonic-raw *");
  EXPECT_EQ(run.exit_status(), ExitStatus::kept);
  for (const std::string& text : {summary_text(run), json_report(run), junit_report(run), html_report(run)})
    EXPECT_THAT(text, HasSubstr("clock.monotonic-raw: the clocks are too close"));
}

TEST(KnownFailures, AreWrittenSoThatTheSameRunPassesAndNoOther) {
  const std::vector cases = {death_in("a/1"), death_in("script/my #file*"), case_with("a/2", Verdict::pass)};
  const std::string text = known_failures_text(run_of(cases, "capture.stops b/* flaky\ncapture.stops a/2"));
  EXPECT_THAT(text, HasSubstr("# The program dies.\n"));
  EXPECT_THAT(text, HasSubstr("b/* flaky"));
  EXPECT_EQ(run_of(cases, text).exit_status(), ExitStatus::kept) << text;
  EXPECT_EQ(run_of({cases[0], cases[1], death_in("a/2")}, text).exit_status(), ExitStatus::broken);
}

TEST(KnownFailures, AreNotLostToARunThatJudgesNothing) {
  const std::string path = ::testing::TempDir() + "pipespec-known-" + std::to_string(getpid());
  std::ofstream(path) << "capture.stops *";
  ReportFiles files({.known_failures = path}, {}, path);
  files.write(run_of({case_with("a/1", Verdict::inconclusive)}));
  EXPECT_EQ(test_support::read_text_file(path), "capture.stops *");
  std::filesystem::remove(path);
}

TEST(Reports, SkipsAloneAreNoVerdict) {
  EXPECT_EQ(run_of({case_with("a/1", Verdict::skip)}).exit_status(), ExitStatus::no_verdict);
  EXPECT_EQ(run_of({case_with("a/1", Verdict::skip), case_with("a/2", Verdict::pass)}).exit_status(), ExitStatus::kept);
}

TEST(Reports, ThePageNamesTheFieldsBesideTheBytes) {
  for (const ByteOrder order : {ByteOrder::little, ByteOrder::big}) {
    const wire::Counter counter{.uid = 1, .max_uid = 1, .counter_class = wire::CounterClass{9}, .name = "<a>"};
    ByteVector stream = to_bytes(wire::Packet(wire::Metadata{}), order);
    append(stream, to_bytes(wire::Packet(wire::Directory{.categories = {{"c", {counter}}}}), order));
    const std::string page = html_report(run_of({case_with("a/1", Verdict::fail, rules::check_recording(stream))}));
    EXPECT_THAT(page, HasSubstr(std::string(order == ByteOrder::big ? "00</mark> <mark>09" : "09</mark> <mark>00") +
                                "</mark> </td><td class=\"tight\">counter 0: class</td><td>9</td>"));
    EXPECT_THAT(page, HasSubstr("&lt;a&gt;"));
  }
}

CaseResult death_when(std::string circumstance, const char* signal, std::string output) {
  CaseResult result = death_in(circumstance + output);
  result.outcome.findings[0].ending = {signal, {}, std::move(output)};
  result.circumstances = {{std::move(circumstance)}};
  return result;
}

TEST(Defects, DeathsAreToldApartByWhatWasDoneAndByTheProgramsOwnReason) {
  const auto count = [](CaseResult a, CaseResult b) { return run_of({std::move(a), std::move(b)}).defects.size(); };
  EXPECT_EQ(count(death_when("x", "SIGABRT", "bad fd 3"), death_when("x", "SIGABRT", "bad fd 17")), 1U);
  EXPECT_EQ(count(death_when("x", "SIGSEGV", "loading"), death_when("x", "SIGSEGV", "frame done")), 1U);
  EXPECT_EQ(count(death_when("x", "SIGABRT", "bad fd"), death_when("x", "SIGABRT", "no room")), 2U);
  EXPECT_EQ(count(death_when("x", "SIGABRT", ""), death_when("x", "SIGPIPE", "")), 2U);
  EXPECT_EQ(count(death_when("x", "SIGSEGV", ""), death_when("y", "SIGSEGV", "")), 2U);
  EXPECT_EQ(run_of({death_when("it rains", "SIGSEGV", "")}).defects.at(0).title,
            "The program dies (SIGSEGV) when it rains");
}

TEST(Reports, ADozenDefectsFitAScreen) {
  std::vector<CaseResult> cases;
  for (char name = 'a'; name < 'a' + 12; ++name)
    cases.push_back(death_when({name}, "SIGABRT", "one\ntwo\nits last words"));
  const std::string text = summary_text(run_of(cases));
  EXPECT_LE(std::ranges::count(text, '\n'), 60) << text;
  EXPECT_THAT(text, HasSubstr("its last words"));
  EXPECT_THAT(text, HasSubstr("12 defects"));
}

// Version 1 as released. Every later release must read it.
TEST(KnownFailures, ReadTheSameHoweverTheyWereSaved) {
  const std::vector<KnownFailure> expected = {{"capture.stops", "capture/*", false, 3},
                                              {"survival.program-lives", "*", true, 4}};
  EXPECT_EQ(parse_known_failures("version 1\n# why\ncapture.stops capture/*\nsurvival.program-lives * flaky\n").value(),
            expected);
  EXPECT_EQ(parse_known_failures(
                "\xef\xbb\xbfversion 1\r\n\r\ncapture.stops\tcapture/*  \r\n survival.program-lives * flaky # why")
                .value(),
            expected);
  EXPECT_THAT(parse_known_failures("\ncapture.stop *").error().in("f"),
              HasSubstr("f:2: \"capture.stop\" is not a rule"));
  EXPECT_THAT(parse_known_failures("capture.stops").error().in("f"), HasSubstr("f:1: an entry is a rule, a glob"));
}

TEST(OutputFile, AppearsWholeOrNotAtAll) {
  const std::filesystem::path folder = ::testing::TempDir() + "pipespec-output-" + std::to_string(getpid());
  create_directories(folder);
  std::ofstream(folder / "report") << "an earlier run";
  {
    base::OutputFile abandoned(folder / "report");
    abandoned.write("half");
  }
  EXPECT_TRUE(is_empty(folder));
  base::OutputFile file(folder / "report");
  file.write("whole");
  file.commit();
  EXPECT_EQ(test_support::read_text_file(folder / "report"), "whole");
  EXPECT_THROW(ReportFiles({.json = folder / "." / "report"}, {folder / "report"}), std::runtime_error);
  EXPECT_EQ(test_support::read_text_file(folder / "report"), "whole");
  EXPECT_THROW(base::OutputFile(folder / "missing" / "report"), std::system_error);
  EXPECT_THROW(base::OutputFile{folder}, std::system_error);
  remove_all(folder);
}

TEST(RuleReference, TheDocsHaveTodaysCatalogue) {
  EXPECT_TRUE(test_support::read_text_file(PIPESPEC_SOURCE_DIR "/docs/rules.md") == rule_reference_markdown())
      << "run: pipespec rules --markdown > docs/rules.md";
}

}  // namespace
}  // namespace pipespec::report
