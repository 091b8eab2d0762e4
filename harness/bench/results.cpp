#include "bench/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace pipespec::bench {
namespace {

// Google Benchmark prints a counter that is not finite as a bare word, which JSON does not allow.
std::string with_finite_numbers(std::string_view json) {
  std::string text(json);
  for (const std::string_view word : {"\": NaN", "\": -NaN", "\": Infinity", "\": -Infinity"}) {
    const std::string zero = fmt::format("{:{}}", "\": 0", word.size());
    for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at))
      text.replace(at, zero.size(), zero);
  }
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

void add_run(Result& result, const nlohmann::json& run) {
  static const std::map<std::string, double> units{{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  if (run.value("error_occurred", false) || run.value("skipped", false)) {
    result.error = run.value("error_message", "skipped: " + run.value("skip_message", ""));
    return;
  }
  const auto unit = units.find(run.value("time_unit", "ns"));
  if (unit == units.end()) throw std::runtime_error("it has an unknown time_unit");
  const bool by_the_clock = result.name.contains("/real_time") || result.name.contains("/manual_time");
  const double time = run.at(by_the_clock ? "real_time" : "cpu_time").get<double>() * unit->second;
  if (time > 0 && std::isfinite(time)) {
    result.nanoseconds.push_back(time);
  } else {
    result.error = "it took no measurable time";
  }
  result.iterations = run.value("iterations", std::uint64_t{0});
}

}  // namespace

Results parse_results(std::string_view json, std::string_view source) try {
  const auto document = nlohmann::json::parse(with_finite_numbers(json));
  const auto context = document.value("context", nlohmann::json::object());
  Results results{machine_in(context), context.value("date", ""), {}};
  std::map<std::string, std::size_t> places;
  for (const auto& run : document.at("benchmarks")) {
    const std::string name = run.value("run_name", run.at("name").get<std::string>());
    // The median stands in for repetitions that were left out.
    if (run.value("run_type", "") == "aggregate" &&
        (places.contains(name) || run.value("aggregate_name", "") != "median"))
      continue;
    const auto [place, is_new] = places.emplace(name, places.size());
    if (is_new) results.benchmarks.push_back({.name = name});
    add_run(results.benchmarks[place->second], run);
  }
  return results;
} catch (const std::exception& error) {
  throw std::runtime_error(
      fmt::format("{} is not Google Benchmark's JSON output: {}", source, base::printable(error.what())));
}

bool is_contended(std::string_view name) {
  return name.contains("/contended") || (name.contains("/threads:") && !name.ends_with("/threads:1"));
}

}  // namespace pipespec::bench
