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

TEST(Transcript, ReadsFormatOneWhole) { EXPECT_EQ(reread(format_1), format_1); }

TEST(Transcript, ReadsAsSavedOnWindows) {
  EXPECT_EQ(reread("\xef\xbb\xbfpipespec-transcript 1 1 a\r\n\r\n1\tfinished"),
            "pipespec-transcript 1 1 a\n1 finished\n");
}

TEST(Transcript, NamesTheLineAndTheCause) {
  using ::testing::StartsWith;
  EXPECT_THAT(reread("pipespec-transcript 2 1\n"), StartsWith("t:1: the transcript has format \"2\""));
  EXPECT_THAT(reread("pipespec-transcript 1 1\n5 started\n4 finished\n"), StartsWith("t:3: \"4\" is not a time"));
  EXPECT_THAT(reread("pipespec-transcript 1 1\n5 client 0g\n"), StartsWith("t:2: what follows `client` is damaged"));
  EXPECT_THAT(reread(format_1.substr(0, 70)), ::testing::HasSubstr("cut short"));
}

}  // namespace
}  // namespace pipespec::conversation
