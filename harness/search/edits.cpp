#include "search/edits.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "base/text_lines.h"

namespace pipespec::search {
namespace {

using LineWords = std::vector<std::string_view>;

// The plainest packet that may have a body.
constexpr std::string_view unknown_type = "0x00080000";

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

template <class List>
List without(List list, std::size_t from, std::size_t count = 1) {
  const auto start = list.begin() + static_cast<std::ptrdiff_t>(from);
  list.erase(start, start + static_cast<std::ptrdiff_t>(std::min(count, list.size() - from)));
  return list;
}

Lines with_line(Lines lines, std::size_t index, std::string line) {
  lines[index] = std::move(line);
  return lines;
}

std::string with_word(LineWords words, std::size_t index, std::string_view word) {
  words[index] = word;
  return fmt::to_string(fmt::join(words, " "));
}

// The steps are wide: the exact least count that fails would often fail only now and then.
Lines smaller_numbers(std::string_view word) {
  const std::size_t start = word.find_last_of(":-") + 1;
  const auto number = word.substr(start) == "max" ? 4096 : base::parse_number(word.substr(start));
  Lines smaller;
  for (const std::uint64_t step : {0, 1, 2, 3, 4, 8, 32, 128, 1024, 4096, 65'536, 1 << 20, 1 << 24}) {
    if (number && step < *number) smaller.push_back(fmt::format("{}{}", word.substr(0, start), step));
  }
  return smaller;
}

Lines plainer_picks(std::string_view pick) {
  if (pick == "first") return {};
  Lines plainer{"first"};
  if (pick == "all") plainer.insert(plainer.end(), {"last", "first last"});
  if (pick == "unknown") plainer.insert(plainer.end(), {"65535", "0-31"});
  if (const std::size_t dash = pick.find('-'); dash != std::string_view::npos)
    plainer.emplace_back(pick.substr(dash + 1));
  std::ranges::move(smaller_numbers(pick), std::back_inserter(plainer));
  return plainer;
}

Lines plainer_data(std::string_view datum) {
  if (const auto bytes = base::parse_hex(datum)) {
    return {fmt::format("zeros:{}", bytes->size()), std::string(datum.substr(0, bytes->size() / 2 * 2)),
            std::string(datum.substr(0, datum.size() - 2))};
  }
  if (datum == "u32:10000") return {};  // the usual period
  Lines plainer = smaller_numbers(datum);
  if (datum.starts_with("ones:")) plainer.push_back(fmt::format("zeros:{}", datum.substr(5)));
  return plainer;
}

Lines plainer_words(const LineWords& words, std::size_t index) {
  const std::string_view command = words[0];
  const std::string_view word = words[index];
  if (command == "set" && index == 1) return word != "10ms" ? Lines{"10ms"} : Lines{};
  if (is_one_of(command, {"set", "job"}) && index > 1) return plainer_picks(word);
  if (is_one_of(command, {"send", "header"}) && index == 1)
    return word != unknown_type ? Lines{std::string(unknown_type)} : Lines{};
  if (is_one_of(command, {"send", "raw"})) return plainer_data(word);
  if (command == "wait") return word.size() > 5 || (word.size() == 5 && word > "300ms") ? Lines{"300ms"} : Lines{};
  return smaller_numbers(word);
}

Lines plainer_lines(const std::string& line) {
  const LineWords words = base::words_of(line);
  if (line == "reconnect") return {"hangup"};
  Lines plainer;
  if (is_one_of(words[0], {"barrier", "set", "job", "send", "header", "raw"})) plainer.emplace_back("list");
  if (is_one_of(words[0], {"set", "job"})) {
    plainer.push_back(fmt::format("send {} zeros:1", unknown_type));
    plainer.emplace_back(words[0] == "set" ? "stop" : "job stop");
  }
  std::erase(plainer, line);
  if (line.starts_with("send 0x00040000 zeros:")) plainer.push_back(with_word(words, 1, "0x00040000 u32:10000"));
  // Stray bytes may matter only because they split the next packet.
  if (is_one_of(words[0], {"raw", "header"})) plainer.emplace_back(words[0] == "raw" ? "cut 1" : "cut 8");
  if (line.starts_with("cut every")) plainer.insert(plainer.end(), {"cut 1", "cut 8", "cut 9", "cut 13"});
  if (is_one_of(words[0], {"set", "job", "send", "raw"})) {
    // Without its period or object id, a selection would take its first uids for one.
    const std::size_t first = words.size() > 2 && is_one_of(words[2], {"u32:10000", "u64:1"}) ? 3 : 2;
    for (std::size_t index = first; index < words.size(); ++index)
      plainer.push_back(fmt::to_string(fmt::join(without(words, index), " ")));
  }
  for (std::size_t index = 1; index < words.size(); ++index) {
    for (const std::string& word : plainer_words(words, index)) plainer.push_back(with_word(words, index, word));
  }
  return plainer;
}

}  // namespace

Lines split_lines(std::string_view text) {
  Lines lines;
  for (const base::TextLine& line : base::lines_of(text).value_or(std::vector<base::TextLine>()))
    lines.push_back(fmt::to_string(fmt::join(line.words, " ")));
  return lines;
}

std::string join_lines(const Lines& lines) {
  std::string text;
  std::size_t depth = 0;
  for (const std::string& line : lines) {
    if (line == "end" && depth != 0) --depth;
    text += std::string(2 * depth, ' ') + line + '\n';
    if (line == "join" || line.starts_with("repeat")) ++depth;
  }
  return text;
}

std::vector<Lines> shorter_scripts(const Lines& lines) {
  std::vector<Lines> edits;
  // Where each line or block outside any block starts.
  std::vector<std::size_t> starts;
  std::vector<std::size_t> open;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    if (open.empty() && (index == 0 || !lines[index - 1].starts_with("cut"))) starts.push_back(index);
    if (lines[index] == "join" || lines[index].starts_with("repeat")) open.push_back(index);
    if (lines[index] == "end") {
      edits.push_back(without(without(lines, index), open.back()));
      edits.push_back(without(lines, open.back(), index + 1 - open.back()));
      open.pop_back();
    }
    edits.push_back(without(lines, index));
  }
  const std::size_t count = starts.size();
  starts.push_back(lines.size());
  for (std::size_t run = count; run != 0; run = run == 1 ? 0 : (run + 1) / 2) {
    for (std::size_t first = 0; first < count; first += run)
      edits.push_back(without(lines, starts[first], starts[std::min(first + run, count)] - starts[first]));
  }
  // Most causes are one line or block.
  for (std::size_t at = 0; at < count && count > 1; ++at)
    edits.push_back(without(without(lines, starts[at + 1], lines.size()), 0, starts[at]));
  std::ranges::stable_sort(edits, {}, &Lines::size);
  return edits;
}

std::vector<Lines> plainer_scripts(const Lines& lines) {
  std::vector<Lines> edits;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    for (std::string& line : plainer_lines(lines[index])) edits.push_back(with_line(lines, index, std::move(line)));
  }
  return edits;
}

std::vector<Lines> retyped_scripts(const Lines& lines, std::size_t index) {
  LineWords words = base::words_of(lines[index]);
  if (is_one_of(lines[index], {"list", "ack", "enable", "disable", "stop", "job stop"})) words = {"send", ""};
  if (!is_one_of(words[0], {"send", "header"})) return {};
  std::vector<Lines> edits;
  for (const std::string_view type : {"0x00010000", "0x00020000", "0x00030000", "0x00040000", "0x00050000",
                                      "0x00060000", "0x00070000", "0x00080000", "0x00080001"})
    edits.push_back(with_line(lines, index, with_word(words, 1, type)));
  return edits;
}

Lines harder_script(Lines lines) {
  const auto takes_time = [](const std::string& line) {
    return is_one_of(base::words_of(line)[0], {"wait", "sleep", "barrier", "expect"});
  };
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    if (!line->starts_with("repeat ")) continue;
    const std::uint64_t count = base::parse_number(line->substr(7)).value_or(0);
    const bool slow = std::any_of(line, std::find(line, lines.end(), "end"), takes_time);
    *line = fmt::format("repeat {}",
                        std::max<std::uint64_t>(count, slow ? std::min<std::uint64_t>(4 * count, 2000) : 16'000));
  }
  return lines;
}

}  // namespace pipespec::search
