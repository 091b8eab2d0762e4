#include "bench/history.h"

#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cmath>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/text_lines.h"

namespace pipespec::bench {
namespace {

std::string history_line(const HistoryEntry& entry) {
  nlohmann::ordered_json line{{"format", history_format},
                              {"commit", entry.commit},
                              {"date", entry.date},
                              {"machine", entry.machine.name},
                              {"hardware", entry.machine.hardware}};
  const auto rounded = [](double time) { return std::round(time * 1000) / 1000; };
  for (const Timing& timing : entry.timings) {
    line["nanoseconds"][timing.name] = {rounded(timing.lower_quartile), rounded(timing.median),
                                        rounded(timing.upper_quartile)};
  }
  return line.dump() + '\n';
}

HistoryEntry parse_entry(std::string_view text) {
  const auto line = nlohmann::ordered_json::parse(text);
  if (line.at("format") != history_format) {
    throw std::runtime_error(
        fmt::format("its format is {}, and this pipespec reads format {}", line.at("format").dump(), history_format));
  }
  HistoryEntry entry{line.at("commit"), line.at("date"), {line.at("machine"), line.at("hardware")}, {}};
  for (const auto& [name, times] : line.at("nanoseconds").items())
    entry.timings.push_back({name, times.at(1), times.at(0), times.at(2)});
  return entry;
}

History parse_history(std::string_view text, std::string_view source) {
  // A file system may fill what a crash lost with zeros.
  constexpr std::string_view padding(" \t\r\0", 4);
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  History history;
  std::size_t number = 0;
  for (std::string_view line : base::split_lines(text)) {
    ++number;
    if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    line = line.substr(0, line.find_last_not_of(padding) + 1);
    const auto refusal = [&](std::string_view why) {
      return std::runtime_error(base::TextError{number, "not a history entry: " + base::printable(why)}.in(source));
    };
    if (line.contains('\0')) throw refusal("the file is UTF-16 or binary; save it as UTF-8 text");
    try {
      if (!line.empty()) history.entries.push_back(parse_entry(line));
    } catch (const nlohmann::json::parse_error& error) {
      if (!line.starts_with('{') || error.byte <= line.size()) throw refusal(error.what());
      history.cut_lines.push_back(number);
    } catch (const std::exception& error) {
      throw refusal(error.what());
    }
  }
  return history;
}

}  // namespace

HistoryEntry summarise(const Results& results, std::string commit) {
  HistoryEntry entry{std::move(commit), results.date, results.machine, {}};
  for (const Result& result : results.benchmarks) {
    const std::vector<double>& times = result.times.each;
    if (!result.failure)
      entry.timings.push_back({result.name, median(times), quantile_of(times, 0.25), quantile_of(times, 0.75)});
  }
  if (entry.timings.empty()) throw std::runtime_error("the results hold no benchmark that ran");
  return entry;
}

History read_history(const std::string& path) { return parse_history(base::read_text(path, std::string::npos), path); }

History append_to_history(const std::string& path, const HistoryEntry& entry) {
  const auto failure = [&] { return std::system_error(errno, std::generic_category(), "cannot write " + path); };
  std::string line = history_line(entry);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "ae"), std::fclose);
  if (!file || flock(fileno(file.get()), LOCK_EX) != 0) throw failure();
  const std::string before = base::read_text(path, std::string::npos);
  History history = parse_history(before, path);
  if (!before.empty() && !before.ends_with('\n')) line.insert(0, "\n");
  errno = ENOSPC;  // what a short write means
  if (write(fileno(file.get()), line.data(), line.size()) != std::ssize(line)) {
    const std::system_error error = failure();
    std::ignore = ftruncate(fileno(file.get()), std::ssize(before));
    throw std::system_error(error);
  }
  return history;
}

}  // namespace pipespec::bench
