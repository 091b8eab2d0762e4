#include "print/directory_table.h"

#include <fmt/format.h>

#include <tuple>

#include "base/text.h"

namespace pipespec::print {
namespace {

class Table {
 public:
  using Row = std::vector<std::string>;

  explicit Table(Row headings) : widths_(headings.size()) { add(std::move(headings)); }

  void add(Row row) {
    // One long cell does not widen every row.
    for (std::size_t column = 0; column < row.size(); ++column)
      widths_[column] = std::max(widths_[column], std::min(row[column].size(), spaces.size()));
    rows_.push_back(std::move(row));
  }

  // Prints nothing if it has only its headings, and is left with only those.
  void move_to(Output& output, std::string_view indent) {
    if (rows_.size() == 1) return;
    for (const Row& row : rows_) {
      output.put(indent);
      for (std::size_t column = 0; column + 1 < row.size(); ++column)
        output.put(row[column], spaces.substr(0, widths_[column] - std::min(widths_[column], row[column].size())),
                   "  ");
      output.put(row.back(), "\n");
    }
    rows_.resize(1);
  }

 private:
  static constexpr std::string_view spaces = "                                        ";

  std::vector<std::size_t> widths_;
  std::vector<Row> rows_;
};

std::string reference_text(std::uint16_t uid) { return uid == 0 ? "-" : std::to_string(uid); }

template <class Enum>
std::string choice_text(Enum value, const char* zero, const char* one) {
  const auto number = std::to_underlying(value);
  return number == 0 ? zero : number == 1 ? one : std::to_string(number);
}

Table::Row row_of(const wire::CounterView& counter) {
  return {
      counter.max_uid == counter.uid ? std::to_string(counter.uid) : fmt::format("{}-{}", counter.uid, counter.max_uid),
      base::printable(counter.name.chars),
      counter.units ? base::printable(counter.units->chars) : "-",
      choice_text(counter.counter_class, "delta", "absolute"),
      choice_text(counter.interpolation, "linear", "step"),
      fmt::format("{}", counter.multiplier),
      reference_text(counter.device),
      reference_text(counter.counter_set),
      base::printable(counter.description.chars)};
}

}  // namespace

void put_directory_tables(Output& output, const wire::DirectoryView& directory) {
  Table devices({"device", "cores", "name"});
  Table sets({"counter set", "at once", "name"});
  Table counters({"uid", "name", "units", "class", "interpolation", "multiplier", "device", "set", "description"});
  const auto put_gathered = [&] {
    devices.move_to(output, "  ");
    sets.move_to(output, "  ");
    counters.move_to(output, "    ");
  };
  std::ignore = directory.visit(Overloaded{
      [&](const wire::DeviceView& device) {
        devices.add({std::to_string(device.uid), std::to_string(device.cores), base::printable(device.name.chars)});
      },
      [&](const wire::CounterSetView& set) {
        sets.add({std::to_string(set.uid), std::to_string(set.count), base::printable(set.name.chars)});
      },
      [&](const wire::CategoryView& category) {
        put_gathered();
        output.put("  category ", base::printable(category.name.chars));
        if (directory.layout().four_word_category)
          output.put(" (device ", reference_text(category.device), ", set ", reference_text(category.counter_set), ")");
        output.put("\n");
      },
      [&](const wire::CounterView& counter) { counters.add(row_of(counter)); },
  });
  put_gathered();
}

}  // namespace pipespec::print
