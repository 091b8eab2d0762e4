#include "planted.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "certify/subject_search.h"
#include "subject/witness.h"

namespace pipespec::planted {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

// ci/checks/subjects sees that each defect is caught, since the optimised build does that much faster.
TEST(Planted, EachRuleForSubjectsHasADefect) {
  for (const rules::Rule& rule : rules::subject_rules)
    EXPECT_GT(std::ranges::count(defects(), rules::RuleId(rule), &Defect::rule), 0) << rule.id;
}

TEST(Planted, AStrayReadIsShrunkToTheSmallestPacket) {
  const std::vector<subject::Property> all = subject::generated_properties();
  const certify::SearchResult result =
      certify::search(subject::Subject(subject_with("unchecked-count")),
                      *std::ranges::find(all, "directory/decode-damaged", &subject::Property::id), {.limits = {60s}});
  EXPECT_THAT(result.findings.at(0).message, HasSubstr("offset 24, outside the 24 bytes"));
}

TEST(Child, AHangIsKilledAndTheTrialsBeforeItAreKept) {
  const auto trial = [](std::size_t index) {
    const subject::Crossing crossing;
    if (index == 2) pause();
    return subject::broke("buffer.bytes-kept", std::to_string(index));
  };
  const certify::ChildResult result = certify::run_in_child(trial, 1, 5, {2s});
  EXPECT_EQ(result.end, certify::ChildResult::End::hung);
  EXPECT_EQ(result.next, 3);
  ASSERT_EQ(result.findings.size(), 2);
  EXPECT_EQ(result.findings[0].finding.message, "1");
  EXPECT_THAT(result.findings[1].finding.message, HasSubstr("did not return"));
}

TEST(Child, ALongRunThatMakesProgressIsNotAHang) {
  const auto trial = [](std::size_t) {
    const subject::Crossing crossing;
    for (int call = 0; call < 100; ++call) {
      usleep(15'000);
      subject::Crossing::progress();
    }
    return subject::Outcome{};
  };
  EXPECT_EQ(certify::run_in_child(trial, 0, 1, {1s}).end, certify::ChildResult::End::finished);
}

TEST(Child, TheParentsDescriptorsAreClosed) {
  const base::FileDescriptor inherited(dup(STDERR_FILENO));
  const auto trial = [&](std::size_t) { return subject::Outcome{.judged = write(inherited.get(), "", 0) < 0}; };
  EXPECT_EQ(certify::run_in_child(trial, 0, 1, {60s}).judged, 1);
}

TEST(Child, AnExitOrAnExceptionIsADeathWithItsOutput) {
  const auto ending_of = [](subject::Outcome (*trial)(std::size_t)) {
    return certify::run_in_child(trial, 0, 1, {60s}).findings.at(0).finding.ending.value();
  };
  const conversation::Ending exited = ending_of([](std::size_t) -> subject::Outcome {
    std::puts("giving up");
    _exit(0);
  });
  EXPECT_EQ(exited, (conversation::Ending{.status = 0, .output = "giving up\n"}));
  const conversation::Ending threw =
      ending_of([](std::size_t) -> subject::Outcome { throw std::runtime_error("no name"); });
  EXPECT_EQ(threw.signal, "SIGABRT");
  EXPECT_THAT(threw.output, HasSubstr("no name"));
}

}  // namespace
}  // namespace pipespec::planted
