#include "bench/history.h"

#include <gmock/gmock.h>

#include <fstream>

#include "base/text_lines.h"
#include "bench/execute.h"

namespace pipespec::bench {
namespace {

constexpr const char* sample_path = PIPESPEC_SOURCE_DIR "/harness/bench/history-format-1.jsonl";

std::string stored_history() { return base::read_text(sample_path); }
std::vector<HistoryEntry> stored_entries() { return read_history(sample_path).entries; }

auto throws_with(const char* text) { return ::testing::ThrowsMessage<std::runtime_error>(::testing::HasSubstr(text)); }

TEST(History, OpensAndStillWritesFormat1) {
  const MemoryFile file;
  for (const HistoryEntry& entry : stored_entries()) append_to_history(file.path(), entry);
  EXPECT_EQ(file.content(), stored_history());
}

TEST(History, ReadsAndExtendsAFileAsEditorsSaveIt) {
  std::string saved = "\xef\xbb\xbf";
  const std::string sample = stored_history();
  for (const std::string_view line : base::split_lines(sample)) saved += std::string(line) + " \r\n\r\n";
  saved.resize(saved.size() - 4);
  const MemoryFile file;
  std::ofstream(file.path()) << saved;
  append_to_history(file.path(),
                    summarise({{}, "", {{"a", {{3, 1, 2}}}, {.name = "b", .failure = Failure{"failed"}}}}, "v4"));
  EXPECT_TRUE(file.content().starts_with(saved));
  const auto entries = read_history(file.path()).entries;
  ASSERT_EQ(entries.size(), 4);
  EXPECT_THAT(entries[3].timings, ::testing::ElementsAre(::testing::FieldsAre("a", 2, 1.5, 2.5)));
}

TEST(History, KeepsEveryWholeLineWhereverTheLastWasCut) {
  const std::string last =
      R"({"format":1,"commit":"µ\"","date":"","machine":"","hardware":"","nanoseconds":{"a":[1.5,2e0,3]}})";
  for (std::size_t size = 1; size < last.size(); ++size) {
    const MemoryFile file;
    std::ofstream(file.path()) << stored_history() << last.substr(0, size) << std::string(size % 2, '\0');
    EXPECT_EQ(append_to_history(file.path(), stored_entries().front()).entries.size(), 3);
    const History history = read_history(file.path());
    EXPECT_EQ(history.entries.size(), 4);
    EXPECT_THAT(history.cut_lines, ::testing::ElementsAre(4));
  }
}

TEST(History, DoesNotTakeResultsForACutHistory) {
  const MemoryFile file;
  std::ofstream(file.path()) << "{\n  \"context\": {\n";
  EXPECT_THAT([&] { read_history(file.path()); }, throws_with(":2: not a history entry"));
}

TEST(History, LeavesAloneWhatItCannotRead) {
  const HistoryEntry entry = stored_entries().front();
  const MemoryFile file;
  const std::string later = stored_history() + "{\"format\":2}\n";
  std::ofstream(file.path()) << later;
  EXPECT_THAT([&] { append_to_history(file.path(), entry); }, throws_with(":4: not a history entry: its format is 2"));
  EXPECT_EQ(file.content(), later);
}

TEST(HistoryPage, ComparesRunsOfOneMachineOnly) {
  const std::string page = history_page(stored_entries(), 100);
  EXPECT_TRUE(page.contains("+20.0% on the run before"));
  EXPECT_TRUE(page.contains("id=\"machine-2\""));
  EXPECT_TRUE(page.contains("not in the last run"));
  EXPECT_FALSE(history_page(stored_entries(), 1).contains("v1"));
}

TEST(HistoryPage, KeepsNamesAsText) {
  const std::string name = "\"><script>";
  EXPECT_FALSE(history_page({{name, name, {name, name}, {{name, 1, 1, 1}}}}, 100).contains("<script"));
}

}  // namespace
}  // namespace pipespec::bench
