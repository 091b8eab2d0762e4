#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "bench/cost.h"
#include "bench/statistics.h"
#include "bench/table.h"

namespace pipespec::bench {
namespace {

// What tells one machine from another, from where Google Benchmark takes it.
nlohmann::ordered_json context_of(const Costs& costs) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  auto caches = nlohmann::ordered_json::array();
  for (int index = 0;; ++index) {
    const auto file = [&](const char* name) {
      return std::ifstream(fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/{}", index, name));
    };
    std::string type;
    int level = 0;
    long long kibibytes = 0;
    if (!(file("type") >> type && file("level") >> level && file("size") >> kibibytes)) break;
    caches.push_back({{"type", type}, {"level", level}, {"size", kibibytes * 1024}});
  }
  return {{"date", fmt::format("{:%FT%T}+00:00", fmt::gmtime(std::time(nullptr)))},
          {"host_name", host.data()},
          {"executable", base::shell_command(costs.command)},
          {"num_cpus", sysconf(_SC_NPROCESSORS_ONLN)},
          {"caches", caches}};
}

}  // namespace

std::string as_plain_text(const Costs& costs) {
  constexpr std::string_view row = "{:32} {:>9} {:>8}  {}\n";
  std::string text = fmt::format(row, "Figure", "Median", "Interval", "What it is");
  for (const CostFigure& figure : costs.figures) {
    const std::string note = base::printable_block(figure.note);
    if (figure.state != CostFigure::State::measured) {
      const bool lacking = figure.state == CostFigure::State::lacking;
      text += fmt::format("{:32} {}: {}\n", figure.name, lacking ? "not offered" : "NOT MEASURED", note);
      continue;
    }
    const double middle = median(figure.times());
    text += fmt::format(row, figure.name, time_text(middle), fmt::format("±{:.0f}%", 100 * figure.margin() / middle),
                        figure.meaning + (note.empty() ? "" : "; " + note));
  }
  return text;
}

std::string as_json(const Costs& costs) {
  auto rows = nlohmann::ordered_json::array();
  for (const CostFigure& figure : costs.figures) {
    nlohmann::ordered_json row{{"name", figure.name}, {"run_name", figure.name}, {"run_type", "iteration"}};
    if (figure.state != CostFigure::State::measured) {
      row.update({{"error_occurred", true},
                  {"error_message", figure.note},
                  {"pipespec_unsure", figure.state == CostFigure::State::unsure}});
      rows.push_back(row);
    }
    for (std::size_t index = 0; index < figure.repetitions.size(); ++index) {
      const Repetition& one = figure.repetitions[index];
      row.update({{"repetitions", figure.repetitions.size()},
                  {"repetition_index", index},
                  {"iterations", one.count},
                  {"real_time", one.nanoseconds},
                  {"cpu_time", one.nanoseconds},
                  {"time_unit", "ns"},
                  {"pipespec_drift", figure.drift},
                  {"pipespec_yardstick", one.yardstick}});
      rows.push_back(row);
    }
  }
  const nlohmann::ordered_json document{{"context", context_of(costs)}, {"benchmarks", rows}};
  return document.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace pipespec::bench
