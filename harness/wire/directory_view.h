// Decodes the counter directory (0/2) in one pass and without allocating, in today's layout and those of 2019.
#pragma once

#include "wire/directory.h"
#include "wire/text.h"

namespace pipespec::wire {

// Arm NN's builds between releases mix these, so each is detected by itself.
struct DirectoryLayout {
  bool old_offsets = false;         // offsets count from the end of the fixed words or tables, not from their start
  bool four_word_category = false;  // a category starts with a device and a counter set
  bool operator==(const DirectoryLayout&) const = default;
};

// A record, with its index among those of its kind and where it starts in the body.
template <class Fields>
struct Placed : Fields {
  std::uint32_t index = 0;
  std::uint32_t at = 0;
};

struct CategoryFields {
  Text name;
  std::uint16_t counter_count = 0;
  std::uint16_t device = 0;  // these two are in the four-word layout only
  std::uint16_t counter_set = 0;
};

using DeviceView = Placed<BasicDevice<Text>>;
using CounterSetView = Placed<BasicCounterSet<Text>>;
using CounterView = Placed<BasicCounter<Text>>;
using CategoryView = Placed<CategoryFields>;

class DirectoryView {
 public:
  // Checks the three top tables and detects the layout. Records are checked as visit() reaches them.
  static Decoded<DirectoryView> open(Bytes body, ByteOrder order);

  DirectoryLayout layout() const { return layout_; }
  const Reader& reader() const { return reader_; }

  // Calls `visitor` with each DeviceView, each CounterSetView, then each CategoryView followed by its CounterViews.
  // Stops at the first record that is out of bounds.
  template <class Visitor>
  Decoded<void> visit(Visitor&& visitor) const {
    DecodeError error{};
    std::uint32_t counters_seen = 0;
    const auto visit_pair = [&]<class View>(Entry entry, View view) {
      if (!read_pair(entry, view, error)) return false;
      visitor(std::as_const(view));
      return true;
    };
    const auto visit_counter = [&](Entry entry) {
      CounterView counter;
      entry.index = counters_seen++;
      if (!read_counter(entry, counter, error)) return false;
      visitor(std::as_const(counter));
      return true;
    };
    const auto visit_category = [&](Entry entry) {
      CategoryView category;
      Table counters;
      if (!read_category(entry, layout_.four_word_category, category, counters, error)) return false;
      visitor(std::as_const(category));
      return for_each(counters, "counter", visit_counter);
    };
    if (for_each(devices_, "device", [&](Entry entry) { return visit_pair(entry, DeviceView{}); }) &&
        for_each(counter_sets_, "counter set", [&](Entry entry) { return visit_pair(entry, CounterSetView{}); }) &&
        for_each(categories_, "category", visit_category)) {
      return {};
    }
    return std::unexpected(error);
  }

 private:
  struct Table {
    List<std::uint32_t> entries;
    std::uint64_t at = 0;
    std::uint64_t base = 0;  // what its entries count from
  };

  struct Entry {
    std::string_view kind;
    std::uint32_t index;
    std::uint64_t at;  // of the table entry
    std::uint32_t offset;
    std::uint64_t record_at;
  };

  explicit DirectoryView(Reader reader) : reader_(reader) {}

  template <class Function>
  static bool for_each(const Table& table, std::string_view kind, Function function) {
    std::uint32_t index = 0;
    for (const std::uint32_t offset : table.entries) {
      if (!function(Entry{kind, index, table.at + (std::uint64_t{4} * index), offset, table.base + offset}))
        return false;
      ++index;
    }
    return true;
  }

  // The readers below return false and fill `error`: a large std::expected for each string would double their cost.
  static bool fail(DecodeError& error, const Entry& entry, Problem problem, std::uint64_t at, std::string_view field,
                   std::uint32_t value, std::uint32_t detail = 0) {
    error = {problem, static_cast<std::uint32_t>(at), field, value, detail, entry.index, entry.kind};
    return false;
  }

  std::uint64_t base_of(const Entry& entry, std::size_t fixed_size) const {
    return entry.record_at + (layout_.old_offsets ? fixed_size : 0);
  }

  [[gnu::always_inline]] bool read_text(const Entry& entry, std::string_view field, std::uint64_t field_at,
                                        std::uint64_t base, std::uint32_t offset, Text& text,
                                        DecodeError& error) const {
    const auto length = reader_.record<4>(base + offset);
    if (!length) return fail(error, entry, Problem::offset_out_of_bounds, field_at, field, offset);
    const auto stored = reader_.bytes(base + offset + 4, length->u32<0>());
    if (!stored) return fail(error, entry, Problem::length_out_of_bounds, field_at, field, offset, length->u32<0>());
    text = make_text(*stored, base + offset);
    return true;
  }

  // A device and a counter set have the same shape.
  template <class View>
  bool read_pair(const Entry& entry, View& view, DecodeError& error) const {
    const auto words = reader_.record<directory_size::device>(entry.record_at);
    if (!words) return fail(error, entry, Problem::offset_out_of_bounds, entry.at, "record", entry.offset);
    view = {{words->high<0>(), words->low<0>(), {}}, entry.index, static_cast<std::uint32_t>(entry.record_at)};
    return read_text(entry, "name", view.at + 4, base_of(entry, directory_size::device), words->u32<4>(), view.name,
                     error);
  }

  [[gnu::always_inline]] bool read_counter(const Entry& entry, CounterView& counter, DecodeError& error) const {
    // Categories may share a table, so without this a small packet could take 2^32 steps.
    if (entry.index > 0xffff) return fail(error, entry, Problem::too_many_counters, entry.at, "record", entry.offset);
    const auto words = reader_.record<directory_size::counter>(entry.record_at);
    if (!words) return fail(error, entry, Problem::offset_out_of_bounds, entry.at, "record", entry.offset);
    counter.index = entry.index;
    counter.at = static_cast<std::uint32_t>(entry.record_at);
    counter.uid = words->low<0>();
    counter.max_uid = words->high<0>();
    counter.device = words->high<4>();
    counter.counter_set = words->low<4>();
    counter.counter_class = CounterClass{words->high<8>()};
    counter.interpolation = Interpolation{words->low<8>()};
    counter.multiplier = std::bit_cast<double>(words->u64<12>());
    const std::uint64_t base = base_of(entry, directory_size::counter);
    return read_text(entry, "name", counter.at + 20, base, words->u32<20>(), counter.name, error) &&
           read_text(entry, "description", counter.at + 24, base, words->u32<24>(), counter.description, error) &&
           (words->u32<28>() == 0 ||
            read_text(entry, "units", counter.at + 28, base, words->u32<28>(), counter.units.emplace(), error));
  }

  bool read_category(const Entry& entry, bool four_words, CategoryView& category, Table& counters,
                     DecodeError& error) const;
  bool categories_look_right(bool four_words) const;

  Reader reader_;
  DirectoryLayout layout_;
  Table devices_;
  Table counter_sets_;
  Table categories_;
};

// Copies every record, so the 2019 layouts' repeated records of a per-core counter stay repeated.
Decoded<Directory> to_model(const DirectoryView& view);

}  // namespace pipespec::wire
