// The counter directory (0/2) as a value, and its encoder. wire/directory_view.h decodes it.
#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "wire/error.h"

namespace pipespec::wire {

// Offsets may share a string, so a small packet can stand for a huge directory. Past this much text, counting a
// shared string each time it is used, pipespec does not copy or print one.
inline constexpr std::size_t max_directory_text = std::size_t{64} << 20;

// Values outside these lists can be on the wire; the rules judge them.
enum class CounterClass : std::uint16_t { delta = 0, absolute = 1 };
enum class Interpolation : std::uint16_t { linear = 0, step = 1 };

template <class String>
struct BasicDevice {
  std::uint16_t uid = 0;
  std::uint16_t cores = 0;
  String name;
  bool operator==(const BasicDevice&) const = default;
};

template <class String>
struct BasicCounterSet {
  std::uint16_t uid = 0;
  std::uint16_t count = 0;  // how many of its counters may be active at once
  String name;
  bool operator==(const BasicCounterSet&) const = default;
};

template <class String>
struct BasicCounter {
  std::uint16_t uid = 0;
  std::uint16_t max_uid = 0;      // it owns uid to max_uid, one for each core
  std::uint16_t device = 0;       // 0: none
  std::uint16_t counter_set = 0;  // 0: none
  CounterClass counter_class = CounterClass::delta;
  Interpolation interpolation = Interpolation::linear;
  double multiplier = 1;
  String name;
  String description;
  std::optional<String> units;
  bool operator==(const BasicCounter&) const = default;
};

using Device = BasicDevice<std::string>;
using CounterSet = BasicCounterSet<std::string>;
using Counter = BasicCounter<std::string>;

struct Category {
  std::string name;
  std::vector<Counter> counters;
  bool operator==(const Category&) const = default;
};

struct Directory {
  std::vector<Device> devices;
  std::vector<CounterSet> counter_sets;
  std::vector<Category> categories;
  bool operator==(const Directory&) const = default;
};

// The bytes of each record before its strings and tables, in today's layout.
namespace directory_size {
inline constexpr std::size_t header = 24, device = 8, counter_set = 8, category = 12, counter = 32;
}

// Writes today's layout. It checks that counts fit their fields, and none of the protocol's rules.
std::size_t encoded_size(const Directory& directory);
Encoded encode(const Directory& directory, ByteOrder order, MutableBytes out);

}  // namespace pipespec::wire
