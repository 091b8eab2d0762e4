#include "wire/directory.h"

#include <algorithm>

#include "wire/writer.h"

namespace pipespec::wire {
namespace {

// The bytes that records take with their table entries.
template <class Item>
std::size_t table_size(const std::vector<Item>& items);

std::size_t record_size(const Device& device) { return directory_size::device + string_size(device.name); }
std::size_t record_size(const CounterSet& set) { return directory_size::counter_set + string_size(set.name); }
std::size_t record_size(const Counter& counter) {
  return directory_size::counter + string_size(counter.name) + string_size(counter.description) +
         (counter.units ? string_size(*counter.units) : 0);
}
std::size_t record_size(const Category& category) {
  return directory_size::category + string_size(category.name) + table_size(category.counters);
}

template <class Item>
std::size_t table_size(const std::vector<Item>& items) {
  std::size_t size = 4 * items.size();
  for (const Item& item : items) size += record_size(item);
  return size;
}

// Fills `table`, which was split from `pool` earlier, while it writes the records to `pool`.
template <class Item>
void write_table(Writer table, Writer& pool, const std::vector<Item>& items);

void write_record(Writer& pool, const Device& device) {
  pool.halves(device.uid, device.cores);
  pool.u32(directory_size::device);
  pool.string(device.name);
}

void write_record(Writer& pool, const CounterSet& set) {
  pool.halves(set.uid, set.count);
  pool.u32(directory_size::counter_set);
  pool.string(set.name);
}

void write_record(Writer& pool, const Counter& counter) {
  const std::size_t description_at = directory_size::counter + string_size(counter.name);
  pool.halves(counter.max_uid, counter.uid);
  pool.halves(counter.device, counter.counter_set);
  pool.halves(static_cast<std::uint16_t>(counter.counter_class), static_cast<std::uint16_t>(counter.interpolation));
  pool.u64(std::bit_cast<std::uint64_t>(counter.multiplier));
  pool.u32(directory_size::counter);
  pool.u32(description_at);
  pool.u32(counter.units ? description_at + string_size(counter.description) : 0);
  pool.string(counter.name);
  pool.string(counter.description);
  if (counter.units) pool.string(*counter.units);
}

void write_record(Writer& pool, const Category& category) {
  const std::size_t entries = 4 * category.counters.size();
  pool.halves(category.counters.size(), 0);
  pool.u32(directory_size::category);
  pool.u32(directory_size::category + entries);
  const Writer table = pool.split(entries);
  pool.string(category.name);
  write_table(table, pool, category.counters);
}

template <class Item>
void write_table(Writer table, Writer& pool, const std::vector<Item>& items) {
  const Writer start = table;
  Writer records = pool;  // a local that byte stores cannot alias, so it stays in registers
  for (const Item& item : items) {
    table.u32(records.distance_from(start));
    write_record(records, item);
  }
  pool = records;
}

}  // namespace

std::size_t encoded_size(const Directory& directory) {
  return header_size + directory_size::header + table_size(directory.devices) + table_size(directory.counter_sets) +
         table_size(directory.categories);
}

Encoded encode(const Directory& directory, ByteOrder order, MutableBytes out) {
  std::size_t longest =
      std::max({directory.devices.size(), directory.counter_sets.size(), directory.categories.size()});
  for (const Category& category : directory.categories) longest = std::max(longest, category.counters.size());
  if (longest > 0xffff) return std::unexpected(EncodeError::beyond_format);

  return write_packet(PacketType::directory, encoded_size(directory), order, out, [&](Writer& pool) {
    const Writer body = pool;
    Writer header = pool.split(directory_size::header);
    const auto start_table = [&](std::size_t count) {
      header.halves(count, 0);
      header.u32(pool.distance_from(body));
      return pool.split(4 * count);
    };
    const Writer devices = start_table(directory.devices.size());
    const Writer counter_sets = start_table(directory.counter_sets.size());
    const Writer categories = start_table(directory.categories.size());
    write_table(devices, pool, directory.devices);
    write_table(counter_sets, pool, directory.counter_sets);
    write_table(categories, pool, directory.categories);
  });
}

}  // namespace pipespec::wire
