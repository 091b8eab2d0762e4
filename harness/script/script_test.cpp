#include "script/script.h"

#include <gmock/gmock.h>

#include "host/outbox.h"

namespace pipespec::script {
namespace {

using ::testing::ElementsAre;
using ::testing::StartsWith;

class Collector final : public conversation::Link {
 public:
  Time now() const override { return time_ += std::chrono::seconds(1); }
  std::optional<std::size_t> write(Bytes bytes) override { return bytes.size(); }
  bool drained() const override { return true; }
  void shut(Direction) override {}

 private:
  mutable Time time_{};
};

const rules::CounterIndex some_counters{{{2, 2, 1, "Busy time"}, {3, 3, 1, "Idle"}, {7, 9, 0, "Cycles"}}, {{1, 1}}};

// Each write of a script that only sends and cuts, in hex, or why it cannot be made.
std::vector<std::string> writes_of(std::string_view text, ByteOrder order = ByteOrder::little) {
  const Script script = parse_script(text).value();
  const rules::Settings settings;
  const rules::Status status{
      .order = order, .metadata = wire::Metadata{.max_data_length = 64}, .counters = some_counters};
  host::Outbox outbox(settings, script.allow_huge);
  Collector link;
  std::vector<std::string> writes;
  for (const Step& step : script.steps) {
    if (const auto* cut = std::get_if<step::Cut>(&step.action)) outbox.cut_next(*cut);
    const auto* send = std::get_if<step::Send>(&step.action);
    if (send == nullptr || send->type == wire::PacketType::ack) continue;
    if (const auto refusal = outbox.add(*send, status)) return {refusal->reason};
    while (outbox.flush(link, [&](Bytes bytes) { writes.push_back(base::to_hex(bytes)); }) !=
           host::Outbox::Progress::done) {
    }
  }
  return writes;
}

std::string mistake_in(std::string_view text) { return parse_script(text).error().in("f"); }

std::vector<std::uint16_t> picked(std::string_view word) {
  return resolve(std::array{*parse_uid_pick(word)}, some_counters, 100).value();
}

TEST(Script, RunsAGatordMockFileHoweverItWasSaved) {
  const auto expected =
      ElementsAre("0000030000000000", "000004000a00000020a10700010002000500", "0000060000000000", "0000070000000000");
  EXPECT_THAT(writes_of("LIST\nSET 500000 1 2 5\nWAIT 1000000\nENABLE\nDISABLE\n"), expected);
  EXPECT_THAT(writes_of("\xef\xbb\xbflist \r\n\r\n\tset\t500000  1 2 5\r\nWait 1000000 # pause\renable\r\ndisable"),
              expected);
}

TEST(Script, WritesNumbersInTheClientsOrder) {
  EXPECT_THAT(writes_of("send 0x08000000 u16:1 u32:2 0A0b ones:1 uids:first", ByteOrder::big),
              ElementsAre("080000000000000b0001000000020a0bff0002"));
  EXPECT_THAT(writes_of("job 1 7", ByteOrder::big), ElementsAre("000500000000000a00000000000000010007"));
}

TEST(Script, CutsOnlyTheNextWrite) {
  EXPECT_THAT(writes_of("cut 1 4\nlist\nlist\ncut every 5\nstop"),
              ElementsAre("00", "000300", "00000000", "0000030000000000", "0000040000", "000000"));
}

TEST(Script, NeverAnnouncesMoreThan64MiBUnasked) {
  EXPECT_THAT(mistake_in("header 0x40000 0x4000001"),
              StartsWith("f:1: \"0x4000001\" is not a length from 0 to 67108864"));
  EXPECT_THAT(writes_of("raw 00\nraw ones:7"), ElementsAre(StartsWith("this would announce")));
  EXPECT_THAT(writes_of("allow-huge\nheader 0x40000 0x40000000"), ElementsAre("0000040000000040"));
}

TEST(Script, PicksFromTheClientsDirectory) {
  EXPECT_THAT(picked("all"), ElementsAre(2, 7, 8, 9));
  EXPECT_THAT(picked("others"), ElementsAre(3, 7, 8, 9));
  EXPECT_THAT(picked("oversubscribed"), ElementsAre(2, 3, 7, 8, 9));
  EXPECT_THAT(picked("last-core"), ElementsAre(9));
  EXPECT_THAT(picked("unknown"), ElementsAre(4, 10, 0xffff));
  EXPECT_THAT(picked("name:Busy*"), ElementsAre(2));
  EXPECT_THAT(writes_of("set 1 name:Nothing"), ElementsAre("the directory has no counter named \"Nothing\""));
}

TEST(Script, NamesTheLineOfAMistake) {
  EXPECT_EQ(mistake_in("list\r\n\r\nlsit\r\n"), "f:3: \"lsit\" is not a command");
  EXPECT_THAT(mistake_in("set 10ms 65536"), StartsWith("f:1: \"65536\" is not a uid"));
  EXPECT_THAT(mistake_in("wait -1"), StartsWith("f:1: \"-1\" is not a time"));
  EXPECT_EQ(mistake_in("set"), "f:1: a period is missing");
  EXPECT_EQ(mistake_in("list 3"), "f:1: `list` does not take \"3\"");
  EXPECT_EQ(mistake_in("list\njoin\nlist"), "f:2: this block has no `end`");
  EXPECT_THAT(mistake_in("join\nbarrier\nend"), StartsWith("f:2: only commands that send"));
  EXPECT_THAT(mistake_in("repeat 5000\nrepeat 5000\nlist\nend\nend"),
              StartsWith("f:3: the script would run more than the limit"));
  EXPECT_THAT(mistake_in("version 2"), ::testing::HasSubstr("it reads 1"));
  EXPECT_EQ(mistake_in(std::string_view("\xff\xfeL\0I\0", 6)),
            "f: the file is UTF-16 or binary; save it as UTF-8 text");
}

}  // namespace
}  // namespace pipespec::script
