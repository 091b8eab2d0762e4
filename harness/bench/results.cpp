#include "bench/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "base/text_lines.h"
#include "bench/names.h"

namespace pipespec::bench {
namespace {

// Google Benchmark prints a number that is not finite as a bare word, and leaves most control characters unescaped.
std::string as_strict_json(std::string_view json) {
  std::string text(json);
  for (const std::string_view word : {"\": NaN", "\": -NaN", "\": Infinity", "\": -Infinity"}) {
    const std::string zero = fmt::format("{:{}}", "\": 0", word.size());
    for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at))
      text.replace(at, zero.size(), zero);
  }
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' && c != '\n'; }, ' ');
  return text;
}

Machine machine_in(const nlohmann::json& context) {
  Machine machine{context.value("host_name", "unnamed"), fmt::format("{} CPUs", context.value("num_cpus", 0))};
  for (const auto& cache : context.value("caches", nlohmann::json::array())) {
    if (cache.value("type", "") == "Instruction") continue;
    machine.hardware += fmt::format(", L{} {} KiB", cache.value("level", 0), cache.value("size", 0LL) / 1024);
  }
  return machine;
}

// The rows of one benchmark.
class Instance {
 public:
  using Place = std::pair<int, int>;  // in the order of registration

  Instance(std::string name, Place place) : result_{.name = std::move(name)}, place_(place) {}

  Place place() const { return place_; }

  // Where there is no place to go by, as before Google Benchmark 1.5.5, this is what shows a second use of the name.
  bool is_started_again_by(const nlohmann::json& row) const {
    return (row.value("repetition_index", -1) == 0 && row.value("repetitions", 1) > 1) ||
           (result_.times.each.empty() && aggregates_.contains(row.value("aggregate_name", "")));
  }

  void add(const nlohmann::json& row, bool is_aggregate) {
    if (row.value("error_occurred", false) || row.value("skipped", false)) {
      result_.failure = {row.value("error_message", row.value("skip_message", "")), true,
                         row.value("pipespec_unsure", false)};
    } else if (is_aggregate) {
      aggregates_[row.at("aggregate_name")] = clocks_in(row);
      repetitions_ = row.value("iterations", row.value("repetitions", std::size_t{0}));
    } else {
      const Clocks clocks = clocks_in(row);
      result_.times.each.push_back(clocks.own);
      result_.real_times.each.push_back(clocks.real);
      result_.iterations = row.value("iterations", std::uint64_t{0});
      result_.drift = row.value("pipespec_drift", 0.0);
      if (const double yardstick = row.value("pipespec_yardstick", 0.0); yardstick > 0)
        result_.yardstick.push_back(yardstick);
    }
  }

  Result result() const {
    Result result = result_;
    if (result.times.each.empty()) {
      result.times = from_aggregates(&Clocks::own);
      result.real_times = from_aggregates(&Clocks::real);
    }
    const auto measured = [](const Times& times) {
      return !times.each.empty() && std::ranges::min(times.each) > 0 && (!times.spread || times.spread->mean > 0);
    };
    if (!result.failure && !measured(result.times)) result.failure = {"it took no measurable time"};
    if (!measured(result.real_times)) result.real_times = result.times;
    return result;
  }

 private:
  struct Clocks {
    double own;
    double real;
  };

  Clocks clocks_in(const nlohmann::json& row) const {
    static const std::map<std::string, double> units{{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    const auto unit = units.find(row.value("time_unit", "ns"));
    if (unit == units.end()) throw std::runtime_error("it has an unknown time_unit");
    const double own = row.at(uses_real_or_manual_time(result_.name) ? "real_time" : "cpu_time");
    return {own * unit->second, row.value("real_time", own) * unit->second};
  }

  Times from_aggregates(double Clocks::* clock) const {
    const auto value = [&](const char* name) { return aggregates_.at(name).*clock; };
    const bool has_mean = aggregates_.contains("mean");
    if (!has_mean && !aggregates_.contains("median")) return {};
    Times times{{value(aggregates_.contains("median") ? "median" : "mean")}};
    if (has_mean && aggregates_.contains("stddev")) times.spread = {value("mean"), value("stddev"), repetitions_};
    return times;
  }

  Result result_;
  Place place_;
  std::map<std::string, Clocks> aggregates_;
  std::size_t repetitions_ = 0;
};

class Rows {
 public:
  void add(const nlohmann::json& row) {
    const bool is_aggregate = row.value("run_type", "") == "aggregate";
    // The others are a complexity's fit, percentages and a program's own statistics.
    static const std::set<std::string> useful{"mean", "median", "stddev"};
    if (is_aggregate && !useful.contains(row.value("aggregate_name", ""))) return;
    const std::string name = row.value("run_name", row.at("name").get<std::string>());
    const Instance::Place place{row.value("family_index", 0), row.value("per_family_instance_index", 0)};
    std::vector<Instance>& namesakes = instances_[name];
    if (namesakes.empty()) names_.push_back(name);
    // Interleaved repetitions end in any order, so the order of the file is not that of registration.
    auto after = std::ranges::upper_bound(namesakes, place, {}, &Instance::place);
    if (after == namesakes.begin() || after[-1].place() != place || after[-1].is_started_again_by(row))
      after = namesakes.emplace(after, name, place) + 1;
    after[-1].add(row, is_aggregate);
  }

  std::vector<Result> results() const {
    std::vector<Result> all;
    for (const std::string& name : names_) {
      const std::vector<Instance>& namesakes = instances_.at(name);
      for (std::size_t index = 0; index < namesakes.size(); ++index) {
        all.push_back(namesakes[index].result());
        if (namesakes.size() > 1) all.back().name = numbered_name(name, index + 1, namesakes.size());
      }
    }
    return all;
  }

 private:
  std::vector<std::string> names_;
  std::map<std::string, std::vector<Instance>> instances_;
};

// A row's own members come before the benchmark's counters, which may have the same names ("iterations", "threads").
nlohmann::json parse_taking_rows(const std::string& text, Rows& rows) {
  using enum nlohmann::json::parse_event_t;
  bool in_benchmarks = false;
  std::set<std::string> members;
  return nlohmann::json::parse(text, [&](int depth, auto event, nlohmann::json& parsed) {
    if (depth == 1 && event == key) in_benchmarks = parsed == "benchmarks";
    if (!in_benchmarks) return true;
    if (depth == 3 && event == key) return members.insert(parsed.get<std::string>()).second;
    if (depth != 2 || event != object_end) return true;
    rows.add(parsed);
    members.clear();
    return false;
  });
}

std::string why_not_json(std::string_view text, const nlohmann::json::parse_error& error) {
  if (text.empty()) return "it is empty, as when --benchmark_filter matches nothing";
  if (error.byte > text.size()) return "it ends early, as when the program was killed";
  return fmt::format("{}. Use --benchmark_out=FILE, which holds one run as JSON and nothing that the program prints",
                     error.what());
}

}  // namespace

Results parse_results(std::string_view json, std::string_view source) {
  const auto refusal = [&](std::string_view why) {
    return std::runtime_error(
        fmt::format("{} is not Google Benchmark's JSON output: {}", source, base::printable(why)));
  };
  if (json.contains('\0')) throw refusal("it is UTF-16 or binary; save it as UTF-8 text");
  try {
    Rows rows;
    const auto document = parse_taking_rows(as_strict_json(json), rows);
    if (!document.contains("benchmarks") || document.at("benchmarks") != nlohmann::json::array())
      throw std::runtime_error("it has no list of \"benchmarks\"");
    const auto context = document.value("context", nlohmann::json::object());
    return {machine_in(context), context.value("date", ""), rows.results()};
  } catch (const nlohmann::json::parse_error& error) {
    throw refusal(why_not_json(json, error));
  } catch (const std::exception& error) {
    throw refusal(error.what());
  }
}

Results read_results(const std::string& path) { return parse_results(base::read_text(path, std::string::npos), path); }

}  // namespace pipespec::bench
