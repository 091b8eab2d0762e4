#include "wire/directory_view.h"

namespace pipespec::wire {

Decoded<DirectoryView> DirectoryView::open(Bytes body, ByteOrder order) {
  DirectoryView view({body, order});
  const auto words = view.reader_.record<directory_size::header>(0);
  if (!words) return std::unexpected(DecodeError{Problem::too_short, 0, "six header words", body.size()});

  const struct {
    Table& table;
    std::uint16_t count;
    std::uint32_t offset;
    std::uint32_t at;
    std::string_view name;
  } tops[] = {
      {view.devices_, words->high<0>(), words->u32<4>(), 4, "device table"},
      {view.counter_sets_, words->high<8>(), words->u32<12>(), 12, "counter set table"},
      {view.categories_, words->high<16>(), words->u32<20>(), 20, "category table"},
  };
  // Only the old offsets put a table with entries at 0.
  const bool old = std::ranges::any_of(tops, [](const auto& top) { return top.count != 0 && top.offset == 0; });
  view.layout_.old_offsets = old;
  std::uint64_t end_of_tables = directory_size::header;
  for (const auto& top : tops) end_of_tables += std::uint64_t{4} * top.count;
#pragma GCC unroll 3
  for (const auto& top : tops) {
    const std::uint64_t at = top.offset + (old ? directory_size::header : 0);
    const auto entries = view.reader_.list<std::uint32_t>(at, top.count);
    if (!entries)
      return std::unexpected(DecodeError{Problem::table_out_of_bounds, top.at, top.name, top.offset, top.count});
    top.table = {*entries, at, old ? end_of_tables : at};
  }

  // When neither shape looks right, assume the one that went with these offsets, and let visit() say what is wrong.
  view.layout_.four_word_category = !view.categories_look_right(false) && (old || view.categories_look_right(true));
  return view;
}

bool DirectoryView::read_category(const Entry& entry, bool four_words, CategoryView& category, Table& counters,
                                  DecodeError& error) const {
  const std::uint64_t at = entry.record_at + (four_words ? 4 : 0);
  const auto first = reader_.record<4>(entry.record_at);
  const auto words = reader_.record<directory_size::category>(at);
  if (!first || !words) return fail(error, entry, Problem::offset_out_of_bounds, entry.at, "record", entry.offset);
  category.index = entry.index;
  category.at = static_cast<std::uint32_t>(entry.record_at);
  category.counter_count = words->high<0>();
  category.device = four_words ? first->high<0>() : 0;
  category.counter_set = four_words ? first->low<0>() : 0;

  const std::uint64_t base = base_of(entry, directory_size::category + (four_words ? 4 : 0));
  const std::uint64_t table_at = base + words->u32<4>();
  // gatord does not look at the offset of an empty table here, though it does in the header.
  const auto entries = reader_.list<std::uint32_t>(category.counter_count == 0 ? 0 : table_at, category.counter_count);
  if (!entries) {
    return fail(error, entry, Problem::table_out_of_bounds, at + 4, "event table", words->u32<4>(),
                category.counter_count);
  }
  counters = {*entries, table_at, table_at};
  return read_text(entry, "name", at + 8, base, words->u32<8>(), category.name, error);
}

// Read in the wrong shape, a category's words shift by one: its name is then rarely a string with a NUL, and its
// count word holds an offset.
[[gnu::flatten]] bool DirectoryView::categories_look_right(bool four_words) const {
  return for_each(categories_, "category", [&](Entry entry) {
    CategoryView category;
    Table counters;
    DecodeError ignored{};
    if (!read_category(entry, four_words, category, counters, ignored)) return false;
    const auto count_word = reader_.record<4>(entry.record_at + (four_words ? 4 : 0));
    return category.name.terminated && counters.at <= reader_.size() && count_word->low<0>() == 0;
  });
}

Decoded<Directory> to_model(const DirectoryView& view) {
  Directory directory;
  std::size_t text_size = 0;
  const auto copy = [&](const Text& text) {
    text_size += text.chars.size();
    return text_size <= max_directory_text ? std::string(text.chars) : std::string();
  };
  const auto visited = view.visit(Overloaded{
      [&](const DeviceView& device) { directory.devices.push_back({device.uid, device.cores, copy(device.name)}); },
      [&](const CounterSetView& set) { directory.counter_sets.push_back({set.uid, set.count, copy(set.name)}); },
      [&](const CategoryView& category) { directory.categories.push_back({copy(category.name), {}}); },
      [&](const CounterView& counter) {
        directory.categories.back().counters.push_back(
            {counter.uid, counter.max_uid, counter.device, counter.counter_set, counter.counter_class,
             counter.interpolation, counter.multiplier, copy(counter.name), copy(counter.description),
             counter.units ? std::optional(copy(*counter.units)) : std::nullopt});
      },
  });
  if (!visited) return std::unexpected(visited.error());
  if (text_size > max_directory_text) return std::unexpected(DecodeError{Problem::too_much_text, 0, "strings"});
  return directory;
}

}  // namespace pipespec::wire
