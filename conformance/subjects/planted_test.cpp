#include "planted.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "runner/subject_search.h"

namespace pipespec::planted {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

std::optional<rules::Finding> find_defect(const Defect& defect, runner::SearchOptions options) {
  static const std::vector<subject::Property> all = subject::all_properties();
  const auto property = std::ranges::find(all, defect.property, &subject::Property::id);
  if (property == all.end()) return std::nullopt;
  for (rules::Finding& finding : search(subject::Subject(subject_with(defect.name)), *property, options).findings) {
    if (finding.rule == defect.rule) return std::move(finding);
  }
  return std::nullopt;
}

TEST(Planted, EachRuleForSubjectsHasADefect) {
  for (const rules::Rule& rule : rules::subject_rules)
    EXPECT_GT(std::ranges::count(defects(), rules::RuleId(rule), &Defect::rule), 0) << rule.id;
}

TEST(Planted, EachDefectIsCaughtByItsProperty) {
  for (const Defect& defect : defects()) {
    const Duration patience = defect.name.starts_with("hangs") ? 500ms : 60s;
    EXPECT_TRUE(find_defect(defect, {.limits = {patience}, .shrink_attempts = 0})) << defect.name;
  }
}

TEST(Planted, AStrayReadIsShrunkToTheSmallestPacket) {
  const auto finding = find_defect(*std::ranges::find(defects(), "unchecked-count", &Defect::name), {.limits = {60s}});
  ASSERT_TRUE(finding);
  EXPECT_THAT(finding->message, HasSubstr("byte 24 of the 24"));
}

TEST(Child, AHangIsKilledAndTheTrialsBeforeItAreKept) {
  const auto trial = [](std::size_t index) {
    while (index == 2) pause();
    return subject::broke("buffer.bytes-kept", std::to_string(index));
  };
  const runner::ChildResult result = runner::run_in_child(trial, 1, 5, {2s});
  EXPECT_EQ(result.end, runner::ChildResult::End::killed);
  EXPECT_EQ(result.next, 3);
  ASSERT_EQ(result.findings.size(), 2);
  EXPECT_EQ(result.findings[0].finding.message, "1");
  EXPECT_THAT(result.findings[1].finding.message, HasSubstr("did not return"));
}

TEST(Child, AnExitOrAnExceptionIsADeathWithItsOutput) {
  const auto ending_of = [](subject::Outcome (*trial)(std::size_t)) {
    return runner::run_in_child(trial, 0, 1, {60s}).findings.at(0).finding.ending.value();
  };
  const rules::Ending exited = ending_of([](std::size_t) -> subject::Outcome {
    std::puts("giving up");
    _exit(0);
  });
  EXPECT_EQ(exited, (rules::Ending{.status = 0, .output = "giving up\n"}));
  const rules::Ending threw = ending_of([](std::size_t) -> subject::Outcome { throw std::runtime_error("no name"); });
  EXPECT_EQ(threw.signal, "SIGABRT");
  EXPECT_THAT(threw.output, HasSubstr("no name"));
}

}  // namespace
}  // namespace pipespec::planted
