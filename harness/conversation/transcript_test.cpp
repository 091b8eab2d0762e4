#include "conversation/transcript.h"

#include <gmock/gmock.h>

namespace pipespec::conversation {
namespace {

// What the reader makes of `text`, written out again, or its error.
std::string reread(std::string_view text) {
  std::string again;
  TranscriptReader reader([&](const TranscriptHeader& header) { again += transcript_text(header); },
                          [&](const Event& event) { again += transcript_text(event); });
  auto read = reader.feed(text);
  if (read) read = reader.finish();
  return read ? again : read.error().in("t");
}

// Format 1 as released. Every later release must read it.
constexpr std::string_view format_1 =
    "pipespec-transcript 1 1.5 area/name\n1 started\n2 connected\n3 client 00ff\n4 host 01\n5 stalled\n6 resumed\n"
    "7 deadline\n7 outgrew 64\n8 host-shut-read\n8 host-shut-write\n8 host-hung-up\n8 client-hung-up\n9 ended SIGABRT "
    "6869\n"
    "9 ended 3 \n9 ended unknown \n10 finished\n";

constexpr std::string_view as_format_2 =
    "pipespec-transcript 2 1.5 area/name\n1 1 client started\n2 1 client connected\n3 1 client bytes 00ff\n"
    "4 1 host bytes 01\n5 1 host stalled\n6 1 host resumed\n7 1 host deadline\n7 1 client outgrew 64\n"
    "8 1 host shut-read\n8 1 host shut-write\n8 1 host hung-up\n8 1 client hung-up\n9 1 client ended SIGABRT 6869\n"
    "9 1 client ended 3 \n9 1 client ended unknown \n10 1 host finished pass \n";

TEST(Transcript, ReadsFormatOneWhole) { EXPECT_EQ(reread(format_1), as_format_2); }

TEST(Transcript, ReadsFormatTwoWhole) {
  constexpr std::string_view new_events =
      "pipespec-transcript 2 1 a\n1 1 host waived a.b\n2 7 host clock -5 CLOCK_MONOTONIC\n3 7 client filled 9\n"
      "3 7 client sample 1 2 3 4 5 6 7 7 1 8 9 10 /61 / 11 0 1 2 3 / /62\n"
      "3 7 client baseline 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17\n"
      "4 7 host finished skip 6869\n";
  EXPECT_EQ(reread(as_format_2), as_format_2);
  EXPECT_EQ(reread(new_events), new_events);
}

TEST(Transcript, DerivesAFullSocketInFormatOneOnlyWhereTheHostPressed) {
  const auto after = [](const std::string& commands) {
    std::string answers;
    for (int count = 0; count < 120; ++count) answers += "0000020000000000";
    return reread("pipespec-transcript 1 1\n1 connected\n2 host 0000010000000000" + commands + "\n5 client " + answers +
                  "\n6 finished\n");
  };
  EXPECT_THAT(after("0000030000000000"), ::testing::HasSubstr("5 1 client filled 0\n"));
  EXPECT_THAT(after(""), ::testing::Not(::testing::HasSubstr("filled")));
}

TEST(Transcript, ReadsAsSavedOnWindows) {
  EXPECT_EQ(reread("\xef\xbb\xbfpipespec-transcript 1 1 a\r\n\r\n1\tfinished"),
            "pipespec-transcript 2 1 a\n1 1 host finished pass \n");
}

TEST(Transcript, NamesTheLineAndTheCause) {
  using ::testing::StartsWith;
  EXPECT_THAT(reread("pipespec-transcript 3 1\n"), StartsWith("t:1: the transcript has format \"3\""));
  EXPECT_THAT(reread("pipespec-transcript 1 1\n5 started\n4 finished\n"), StartsWith("t:3: \"4\" is not a time"));
  EXPECT_THAT(reread("pipespec-transcript 1 1\n5 client 0g\n"), StartsWith("t:2: what follows `client` is damaged"));
  EXPECT_THAT(reread(format_1.substr(0, 70)), ::testing::HasSubstr("cut short"));
}

}  // namespace
}  // namespace pipespec::conversation
