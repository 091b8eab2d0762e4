#include "bench/history.h"

#include <gmock/gmock.h>

#include <fstream>

#include "bench/execute.h"
#include "bench/text.h"

namespace pipespec::bench {
namespace {

std::string stored_history() { return read_whole(PIPESPEC_SOURCE_DIR "/harness/bench/history-format-1.jsonl"); }

auto throws_with(const char* text) { return ::testing::ThrowsMessage<std::runtime_error>(::testing::HasSubstr(text)); }

TEST(History, OpensAndStillWritesFormat1) {
  const MemoryFile file;
  for (const HistoryEntry& entry : parse_history(stored_history(), "sample")) append_to_history(file.path(), entry);
  EXPECT_EQ(file.content(), stored_history());
}

TEST(History, ReadsAndExtendsAFileAsEditorsSaveIt) {
  std::string saved = "\xef\xbb\xbf";
  const std::string sample = stored_history();
  for (const std::string_view line : lines_of(sample)) saved += std::string(line) + " \r\n\r\n";
  saved.resize(saved.size() - 4);
  const MemoryFile file;
  std::ofstream(file.path()) << saved;
  append_to_history(file.path(), summarise({{}, "", {{"a", {3, 1, 2}}, {.name = "b", .error = "failed"}}}, "v4"));
  EXPECT_TRUE(file.content().starts_with(saved));
  const auto entries = parse_history(file.content(), "saved");
  ASSERT_EQ(entries.size(), 4);
  EXPECT_THAT(entries[3].timings, ::testing::ElementsAre(::testing::FieldsAre("a", 2, 1.5, 2.5)));
}

TEST(History, LeavesAloneWhatItCannotRead) {
  const HistoryEntry entry = parse_history(stored_history(), "sample").front();
  const MemoryFile file;
  const std::string later = stored_history() + "{\"format\":2}\n";
  std::ofstream(file.path()) << later;
  EXPECT_THAT([&] { append_to_history(file.path(), entry); }, throws_with(":4: not a history entry: its format is 2"));
  EXPECT_EQ(file.content(), later);
}

TEST(HistoryPage, ComparesRunsOfOneMachineOnly) {
  const std::string page = history_page(parse_history(stored_history(), "sample"), 100);
  EXPECT_TRUE(page.contains("+20.0% on the run before"));
  EXPECT_TRUE(page.contains("id=\"machine-2\""));
  EXPECT_TRUE(page.contains("not in the last run"));
  EXPECT_FALSE(history_page(parse_history(stored_history(), "sample"), 1).contains("v1"));
}

TEST(HistoryPage, KeepsNamesAsText) {
  const std::string name = "\"><script>";
  EXPECT_FALSE(history_page({{name, name, {name, name}, {{name, 1, 1, 1}}}}, 100).contains("<script"));
}

}  // namespace
}  // namespace pipespec::bench
