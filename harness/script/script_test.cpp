#include "script/script.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "host/outbox.h"
#include "script/tree.h"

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
              StartsWith("f:1: a length of more than 67108864 needs `allow-huge`"));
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
  EXPECT_THAT(writes_of("set 1 name:Nothing"), ElementsAre("the directory has no counter named \"Nothing\"; it has "
                                                           "\"Busy time\", \"Idle\", \"Cycles\""));
}

TEST(Script, FindsUnusedUidsBelowACounterThatEndsAtTheGreatest) {
  const std::array unknown{*parse_uid_pick("unknown")};
  EXPECT_THAT(resolve(unknown, {{{0xfff0, 0xfff7, 0, "a"}, {0xfff8, 0xffff, 0, "b"}}, {}}, 9).value(),
              ElementsAre(0xffef));
  EXPECT_THAT(resolve(unknown, {{{0, 3, 0, "a"}, {5, 0xffff, 0, "b"}}, {}}, 9).value(), ElementsAre(4));
  EXPECT_EQ(resolve(unknown, {{{0, 0xffff, 0, "a"}}, {}}, 9).error(), "the directory has no unused uid");
}

TEST(Script, TakesGatordMocksNotes) {
  const Tree tree = parse_tree("// sample twice a second\nSET 500000 0 1 // both\n  //WAIT 1\nWAIT 1000000\n").value();
  EXPECT_EQ(text_of(tree), "# sample twice a second\nset 500ms 0 1\nwait 1s\n");
  EXPECT_EQ(mistake_in("// a note\nSTE 500000 0 1"), "f:2: \"STE\" is not a command");
}

TEST(Script, AFileWithoutACommandIsNoCase) {
  const std::string path = ::testing::TempDir() + "script-without-a-command.pipe";
  for (const char* blank : {"", "\n", "# only a comment\n"}) {
    std::ofstream(path) << blank;
    EXPECT_THROW(load_script(path), std::runtime_error);
    EXPECT_EQ(load_script(path, IfBlank::accept).steps.size(), 3);
  }
  std::ofstream(path) << "profile core\n";
  EXPECT_EQ(load_script(path).steps.size(), 3);
  std::filesystem::remove(path);
}

TEST(Tree, PrintsWhatItRead) {
  const std::string text =
      "# Every kind of argument.\nversion 1\nhandshake manual\nset 1500us first counter:2 7 3-9 name:A?b* last-core\n"
      "repeat 2\n  cut 1 5\n  join\n    send 0x00040000 u32:7 0aff zeros:3 ones:1 zeros:max uids:all\n  end\nend\n"
      "job stop\njob 1\nexpect captures\nexpect captures 2\nwait 0\n";
  EXPECT_EQ(text_of(parse_tree(text).value()), text);
}

TEST(Tree, EveryRowOfTheTableIsPrintedAndReadBack) {
  for (const Form& form : forms()) {
    Tree tree{.commands = {command(form.name)}};
    for (const Parameter& parameter : form.parameters) {
      using enum Parameter::Type;
      const Argument greatest = parameter.type == time ? Argument(Duration(std::chrono::microseconds(parameter.most)))
                                                       : Argument(parameter.most);
      tree.commands[0].arguments.push_back(
          parameter.type == uids || parameter.type == data ? UidPick{UidPick::Kind::all} : greatest);
    }
    EXPECT_TRUE(parse_tree(text_of(tree)) == tree) << text_of(tree);
  }
}

TEST(Tree, EveryCaseOfTheSuiteIsPrintedAndReadBack) {
  std::size_t cases = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(PIPESPEC_SOURCE_DIR "/conformance/scripts")) {
    if (file.path().extension() != ".pipe") continue;
    const Tree tree = parse_tree(base::read_text(file.path())).value();
    EXPECT_TRUE(parse_tree(text_of(tree)) == tree) << file.path();
    ++cases;
  }
  EXPECT_GT(cases, 0);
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
  EXPECT_THAT(mistake_in("expect ecko"), StartsWith("f:1: \"ecko\" is not one of directory, echo, "));
  EXPECT_EQ(mistake_in("list\nprofile core"), "f:2: `profile core` must come before the first command");
  std::string deep;
  for (int depth = 0; depth < 100'000; ++depth) deep += "repeat 1\n";
  EXPECT_EQ(mistake_in(deep), "f:101: blocks are nested deeper than the limit of 100");
  EXPECT_THAT(mistake_in("version 2"), ::testing::HasSubstr("it reads 1"));
  EXPECT_EQ(mistake_in(std::string_view("\xff\xfeL\0I\0", 6)),
            "f: the file is UTF-16 or binary; save it as UTF-8 text");
}

}  // namespace
}  // namespace pipespec::script
