#include "driver/log.h"

#include <gmock/gmock.h>

namespace pipespec::fuzz {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::string_view overflow_log = R"(==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x50
    #0 0x55d1 in __asan_memcpy (/bin/fuzzer+0x1c2) (BuildId: 5e)
    #1 0x55d2 in std::span<char>::front() const /usr/include/c++/12/span:270:9
    #2 0x55d3 in int codec::(anonymous namespace)::read<unsigned int>(char const*) /src/codec.cpp:12:3
    #3 0x55d4 in main /src/main.cpp:4:1
SUMMARY: AddressSanitizer: heap-buffer-overflow /src/codec.cpp:12:3 in read
)";

TEST(FuzzLog, AWrongAnswerIsItsFirstRuleAndCase) {
  constexpr std::string_view log = R"(CASE: metadata/decode
FAILURE: directory.decoded-faithfully directory/decode-plain
the name differs

  input: 00
==7== ERROR: libFuzzer: deadly signal
    #0 0x55d1 in fail /src/target.cpp:45:3
SUMMARY: libFuzzer: deadly signal
)";
  EXPECT_EQ(cause_in(log, "subject"), (Cause{"directory.decoded-faithfully", "directory/decode-plain", ""}));
  EXPECT_THAT(excerpt_of(log), ElementsAre("the name differs", "  input: 00"));
}

TEST(FuzzLog, ACrashIsNamedByTheFirstFunctionThatIsNotTheRuntimes) {
  const std::string site = "heap-buffer-overflow-in-codec::read";
  EXPECT_EQ(cause_in(overflow_log, "framing"), (Cause{"survival.subject-returns", "framing/" + site, site}));
  EXPECT_EQ(cause_in("CASE: a/first\nCASE: a/last\n" + std::string(overflow_log), "subject"),
            (Cause{"survival.subject-in-bounds", "a/last", site}));
  EXPECT_THAT(excerpt_of(overflow_log), ElementsAre(HasSubstr("ERROR"), HasSubstr("#2"), HasSubstr("#3")));
}

TEST(FuzzLog, AGuardPageKeepsItsRuleAndGainsASite) {
  constexpr std::string_view log = R"(FAILURE: survival.subject-in-bounds directory/decode-damaged
AddressSanitizer:DEADLYSIGNAL
    #0 0x7f01 in raise signal/../sysdeps/posix/raise.c:26:13
    #1 0x7f02  (/usr/lib/libcodec.so.2+0x4a1f) (BuildId: 77)
SUMMARY: AddressSanitizer: SEGV (/usr/lib/libcodec.so.2+0x4a1f)
)";
  EXPECT_EQ(cause_in(log, "subject"),
            (Cause{"survival.subject-in-bounds", "directory/decode-damaged", "SEGV-in-libcodec.so.2+0x4a1f"}));
}

TEST(FuzzLog, EachKindOfDeathHasAName) {
  const auto site = [](const std::string& log) { return cause_in(log, "framing").site; };
  EXPECT_EQ(site("SUMMARY: AddressSanitizer: 12 byte(s) leaked in 1 allocation(s)."), "leak");
  EXPECT_EQ(site("SUMMARY: libFuzzer: deadly signal"), "abort");
  EXPECT_EQ(site("SUMMARY: libFuzzer: fuzz target exited"), "exit");
  EXPECT_EQ(site("SUMMARY: libFuzzer: timeout"), "timeout");
  EXPECT_EQ(site(""), "death");
  EXPECT_EQ(site("    #0 0x1 in Reader::~Reader() /src/a.cpp:1"), "death-in-Reader::_Reader");
  EXPECT_EQ(site("    #0 0x1 in " + std::string(1'000'000, 'f')).substr(0, 11), "death-in-ff");
}

TEST(FuzzLog, TheGistLeavesOutValuesAndKeepsTheSubjectsReason) {
  const auto gist = [](const std::string& message) { return gist_of("FAILURE: a.rule a/case\n" + message); };
  EXPECT_EQ(gist("category 0 name is \"a\", not \"b\""), gist("category 17 name is \"\", not \"c\""));
  EXPECT_EQ(gist(R"(refused "a \" b" at 0x10)"), gist(R"(refused "c" at 7)"));
  EXPECT_NE(gist("category 0 name is 1"), gist("device 0 name is 1"));
  EXPECT_NE(gist(R"(refused ("no room"))"), gist(R"(refused ("no name"))"));
}

TEST(FuzzLog, CasesComeLatestFirst) {
  EXPECT_THAT(cases_in("CASE: a\ninput\nCASE: b\nCASE: a\nCASE: c"), ElementsAre("c", "a", "b"));
}

}  // namespace
}  // namespace pipespec::fuzz
