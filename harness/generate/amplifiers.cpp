#include "generate/amplifiers.h"

#include <string>

#include "wire/directory.h"
#include "wire/writer.h"

namespace pipespec::generate {
namespace {

struct Sharing {
  std::size_t devices = 0;     // all named by the one long string
  std::size_t categories = 1;  // all with the one table of counters
  std::size_t counters = 1;    // all described by the one long string
  std::size_t text = 1;        // its length
  bool all_uids = false;       // each counter claims every uid from its own on
};

// Records in the order of their tables, then a short name for each category or counter, then the long string.
ByteVector shared_directory(const Sharing& shape, ByteOrder order) {
  namespace size = wire::directory_size;
  constexpr std::size_t name_size = 12;  // a length, seven characters and a NUL
  const std::string text(shape.text, 'a');
  const std::size_t names = std::max(shape.categories, shape.counters);
  const std::size_t category_table = size::header + (shape.devices * (4 + size::device));
  const std::size_t counter_table = category_table + (shape.categories * (4 + size::category));
  const std::size_t names_at = counter_table + (shape.counters * (4 + size::counter));
  const std::size_t text_at = names_at + (names * name_size);

  ByteVector body(text_at + wire::string_size(text));
  wire::Writer writer(body, order);
  const auto table = [&](std::size_t count, std::size_t record_size, auto write_record) {
    for (std::size_t index = 0; index < count; ++index) writer.u32((4 * count) + (index * record_size));
    for (std::size_t index = 0; index < count; ++index) write_record(index, body.size() - writer.room());
  };
  for (const std::size_t word :
       {shape.devices << 16, size::header, std::size_t{0}, category_table, shape.categories << 16, category_table})
    writer.u32(word);
  table(shape.devices, size::device, [&](std::size_t index, std::size_t at) {
    writer.halves(index + 1, 1);
    writer.u32(text_at - at);
  });
  table(shape.categories, size::category, [&](std::size_t index, std::size_t at) {
    writer.halves(shape.counters, 0);
    writer.u32(counter_table - at);
    writer.u32(names_at + (index * name_size) - at);
  });
  table(shape.counters, size::counter, [&](std::size_t index, std::size_t at) {
    writer.halves(shape.all_uids ? 0xfffe : index, index);
    writer.u64(0);
    writer.u64(std::bit_cast<std::uint64_t>(1.0));
    writer.u32(names_at + (index * name_size) - at);
    writer.u32(text_at - at);
    writer.u32(0);
  });
  for (std::size_t index = 0; index < names; ++index) writer.string('n' + std::to_string(100'000 + index));
  writer.string(text);
  return body;
}

constexpr Amplifier all_amplifiers[] = {
    {"categories that share one table of as many counters", 4096,
     [](std::size_t n, ByteOrder order) { return shared_directory({.categories = n, .counters = n}, order); }},
    {"counters that share one long description", 4096,
     [](std::size_t n, ByteOrder order) { return shared_directory({.counters = n, .text = 15 * n}, order); }},
    {"devices that share one long name", 4096,
     [](std::size_t n, ByteOrder order) { return shared_directory({.devices = n, .text = 15 * n}, order); }},
    {"counters that each claim nearly every uid", 1024,
     [](std::size_t n, ByteOrder order) { return shared_directory({.counters = n, .all_uids = true}, order); }},
};

}  // namespace

std::span<const Amplifier> amplifiers() { return all_amplifiers; }

}  // namespace pipespec::generate
