#include "wire/bulk.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <utility>

#include "wire/capture.h"

namespace pipespec::wire {
namespace {

// Processors shuffle bytes fastest within lanes of this size, and move whole words between lanes.
constexpr std::size_t lane_size = 16;
constexpr std::size_t word_size = 4;

// How an entry is rewritten: for each byte of the result, which byte of the source it is.
struct Recipe {
  std::size_t from_size = 0;
  std::size_t to_size = 0;
  std::array<std::size_t, lane_size> sources{};

  constexpr std::size_t entries_in_lane() const { return lane_size / std::max(from_size, to_size); }

  // The three shuffles of a step, each as the place that a word or byte comes from. The first gives each lane whole
  // entries, the second rewrites them, and the third closes the gaps between lanes.
  constexpr std::size_t spread(std::size_t word) const {
    return (word / words_in_lane * words_of(from_size)) + (word % words_in_lane);
  }
  constexpr std::size_t rewrite(std::size_t byte) const {
    const std::size_t entry = byte % lane_size / to_size;
    if (entry >= entries_in_lane()) return byte;
    return (byte / lane_size * lane_size) + (entry * from_size) + sources[byte % lane_size % to_size];
  }
  constexpr std::size_t close_up(std::size_t word) const {
    return (word / words_of(to_size) * words_in_lane) + (word % words_of(to_size));
  }

  static constexpr std::size_t words_in_lane = lane_size / word_size;
  constexpr std::size_t words_of(std::size_t entry_size) const { return entries_in_lane() * entry_size / word_size; }
};

struct MemoryField {
  std::size_t offset;
  std::size_t size;
};

// In the order in which the wire packs them.
template <class T>
constexpr std::array memory_fields{MemoryField{0, sizeof(T)}};
template <>
constexpr std::array memory_fields<Sample>{MemoryField{offsetof(Sample, uid), sizeof(Sample::uid)},
                                           MemoryField{offsetof(Sample, value), sizeof(Sample::value)}};

enum class Toward : std::uint8_t { memory, wire };

template <class T>
constexpr Recipe recipe_for(Toward toward, bool swapped) {
  Recipe reading{List<T>::stride, sizeof(T)};
  Recipe writing{sizeof(T), List<T>::stride};
  std::size_t on_wire = 0;
  for (const MemoryField field : memory_fields<T>) {
    for (std::size_t byte = 0; byte < field.size; ++byte, ++on_wire) {
      const std::size_t in_memory = field.offset + (swapped ? field.size - 1 - byte : byte);
      reading.sources[in_memory] = on_wire;
      writing.sources[on_wire] = in_memory;
    }
  }
  return toward == Toward::memory ? reading : writing;
}

template <Recipe How, std::size_t... Word, std::size_t... Byte>
[[gnu::always_inline]] inline void rewrite_block(const std::uint8_t* from, std::uint8_t* to,
                                                 std::index_sequence<Word...>, std::index_sequence<Byte...>) {
  using Words [[gnu::vector_size(sizeof...(Byte))]] = std::uint32_t;
  using Octets [[gnu::vector_size(sizeof...(Byte))]] = std::uint8_t;
  Words words;
  Octets bytes;
  std::memcpy(&words, from, sizeof(words));
  words = __builtin_shufflevector(words, words, How.spread(Word)...);
  std::memcpy(&bytes, &words, sizeof(bytes));
  bytes = __builtin_shufflevector(bytes, bytes, How.rewrite(Byte)...);
  std::memcpy(&words, &bytes, sizeof(words));
  if constexpr (sizeof...(Byte) > lane_size)
    words = __builtin_shufflevector(words, words, How.close_up(Word) % sizeof...(Word)...);
  std::memcpy(to, &words, sizeof(words));
}

// A step reads and writes `Width` bytes, but moves on by whole entries, so the steps stop short of either end.
template <Recipe How, std::size_t Width>
[[gnu::always_inline]] inline std::size_t rewrite_blocks(const std::uint8_t* from, std::uint8_t* to,
                                                         std::size_t count) {
  constexpr std::size_t step = How.entries_in_lane() * (Width / lane_size);
  constexpr std::size_t smaller = std::min(How.from_size, How.to_size);
  constexpr std::size_t touched = (Width + smaller - 1) / smaller;
  const std::size_t steps = count < touched ? 0 : ((count - touched) / step) + 1;
#pragma GCC unroll 4
  for (std::size_t index = 0; index < steps; ++index) {
    rewrite_block<How>(from + (index * step * How.from_size), to + (index * step * How.to_size),
                       std::make_index_sequence<Width / word_size>(), std::make_index_sequence<Width>());
  }
  return steps * step;
}

// Only the width differs between processors. Plain x86-64 has no byte shuffle, so it asks at run time, as memcpy does.
#ifdef __x86_64__
template <Recipe How>
[[gnu::target("avx2")]] std::size_t rewrite_with_avx2(const std::uint8_t* from, std::uint8_t* to, std::size_t count) {
  return rewrite_blocks<How, 2 * lane_size>(from, to, count);
}
template <Recipe How>
std::size_t rewrite_entries(const std::uint8_t* from, std::uint8_t* to, std::size_t count) {
  return __builtin_cpu_supports("avx2") ? rewrite_with_avx2<How>(from, to, count) : 0;
}
#else
template <Recipe How>
std::size_t rewrite_entries(const std::uint8_t* from, std::uint8_t* to, std::size_t count) {
  return rewrite_blocks<How, lane_size>(from, to, count);
}
#endif

template <class T, Toward Where>
std::size_t convert_entries(const void* from, void* to, std::size_t count, ByteOrder order) {
  const auto* source = static_cast<const std::uint8_t*>(from);
  auto* target = static_cast<std::uint8_t*>(to);
  if (order != native_order) return rewrite_entries<recipe_for<T>(Where, true)>(source, target, count);
  if constexpr (std::unsigned_integral<T>) {
    std::copy_n(source, count * sizeof(T), target);
    return count;
  } else {
    return rewrite_entries<recipe_for<T>(Where, false)>(source, target, count);
  }
}

}  // namespace

std::size_t read_in_bulk(Bytes from, ByteOrder order, std::span<std::uint16_t> to) {
  return convert_entries<std::uint16_t, Toward::memory>(from.data(), to.data(), to.size(), order);
}

std::size_t read_in_bulk(Bytes from, ByteOrder order, std::span<Sample> to) {
  return convert_entries<Sample, Toward::memory>(from.data(), to.data(), to.size(), order);
}

std::size_t write_in_bulk(std::span<const std::uint16_t> from, ByteOrder order, MutableBytes to) {
  return convert_entries<std::uint16_t, Toward::wire>(from.data(), to.data(), from.size(), order);
}

std::size_t write_in_bulk(std::span<const Sample> from, ByteOrder order, MutableBytes to) {
  return convert_entries<Sample, Toward::wire>(from.data(), to.data(), from.size(), order);
}

}  // namespace pipespec::wire
