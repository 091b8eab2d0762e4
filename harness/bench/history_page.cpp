#include <fmt/format.h>

#include <algorithm>
#include <kainjow/mustache.hpp>
#include <map>

#include "base/embedded.h"
#include "base/text.h"
#include "bench/history.h"
#include "bench/table.h"

namespace pipespec {
std::span<const EmbeddedFile> history_templates();
}

namespace pipespec::bench {
namespace {

namespace mustache = kainjow::mustache;

// The size of the area that history.mustache leaves for a plot.
constexpr double plot_width = 280;
constexpr double plot_height = 100;

using Entries = std::span<const HistoryEntry* const>;

struct Point {
  std::size_t entry;
  const Timing* timing;
};

std::string short_commit(const std::string& commit) {
  const bool is_hash = commit.size() >= 40 && commit.find_first_not_of("0123456789abcdef") == std::string::npos;
  return is_hash ? commit.substr(0, 8) : commit;
}

mustache::object plot_of(std::string_view name, const std::vector<Point>& points, Entries entries) {
  const auto time_of = [](const Point& point) { return point.timing->median; };
  const auto [least, most] = std::ranges::minmax_element(points, {}, time_of);
  // With a scale of at least 10%, a steady benchmark looks steady.
  const double margin = std::max({0.15 * (time_of(*most) - time_of(*least)), 0.05 * time_of(*most), 0.001});
  const double bottom = std::max(time_of(*least) - margin, 0.0);
  const double top = time_of(*most) + margin;
  const auto y_of = [&](double time) {
    return fmt::format("{:.1f}", plot_height * (top - std::clamp(time, bottom, top)) / (top - bottom));
  };

  mustache::list marks;
  std::string line;
  std::string spread;
  for (const auto& [entry, timing] : points) {
    const std::string x =
        fmt::format("{:.1f}", plot_width * (static_cast<double>(entry) + 0.5) / static_cast<double>(entries.size()));
    line += fmt::format("{},{} ", x, y_of(timing->median));
    spread += fmt::format("M{},{}V{}", x, y_of(timing->lower_quartile), y_of(timing->upper_quartile));
    marks.emplace_back(mustache::object{{"x", x},
                                        {"y", y_of(timing->median)},
                                        {"commit", short_commit(entries[entry]->commit)},
                                        {"date", entries[entry]->date.substr(0, 10)},
                                        {"time", time_text(timing->median)}});
  }
  const double latest = time_of(points.back());
  const auto since = [&](const Point& point) { return percent_text((latest / time_of(point)) - 1); };
  return {{"name", std::string(name)},
          {"latest", time_text(latest)},
          {"has_past", points.size() > 1},
          {"since_previous", since(points[points.size() - std::min<std::size_t>(2, points.size())])},
          {"since_first", since(points.front())},
          {"is_gone", points.back().entry + 1 != entries.size()},
          {"top", time_text(top)},
          {"middle", time_text((top + bottom) / 2)},
          {"bottom", time_text(bottom)},
          {"line", line},
          {"spread", spread},
          {"marks", marks}};
}

mustache::object section_of(Entries entries) {
  std::vector<std::string_view> names;
  std::map<std::string_view, std::vector<Point>> points;
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    for (const Timing& timing : entries[entry]->timings) {
      if (!points.contains(timing.name)) names.emplace_back(timing.name);
      points[timing.name].push_back({entry, &timing});
    }
  }
  mustache::list plots;
  for (const std::string_view name : names) plots.emplace_back(plot_of(name, points[name], entries));
  return {{"machine", entries.front()->machine.name},
          {"hardware", entries.front()->machine.hardware},
          {"runs", base::counted(entries.size(), "run")},
          {"first_commit", short_commit(entries.front()->commit)},
          {"last_commit", short_commit(entries.back()->commit)},
          {"last_date", entries.back()->date.substr(0, 10)},
          {"plots", plots}};
}

}  // namespace

std::string history_page(const std::vector<HistoryEntry>& entries, std::size_t last) {
  std::map<Machine, std::vector<const HistoryEntry*>> machines;
  for (const HistoryEntry& entry : entries) machines[entry.machine].push_back(&entry);
  mustache::list sections;
  for (const auto& [machine, own] : machines) {
    mustache::object section = section_of(Entries(own).last(std::min(last, own.size())));
    section.emplace("id", fmt::format("machine-{}", sections.size() + 1));
    sections.emplace_back(section);
  }
  mustache::mustache page{std::string(history_templates().front().content)};
  return page.render(mustache::object{{"machines", sections}});
}

}  // namespace pipespec::bench
