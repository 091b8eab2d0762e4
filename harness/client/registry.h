// Builds a counter directory that no host can object to.
#pragma once

#include <expected>
#include <map>
#include <set>
#include <tuple>

#include "wire/directory.h"

namespace pipespec::client {

// The error is a sentence for the programmer. Nothing was registered.
template <class T>
using Registered = std::expected<T, std::string>;

struct CounterSpec {
  std::string category;
  std::string name;
  std::string description;
  std::optional<std::string> units;
  wire::CounterClass counter_class = wire::CounterClass::delta;
  wire::Interpolation interpolation = wire::Interpolation::linear;
  double multiplier = 1;
  std::uint16_t device = 0;          // 0: none
  std::uint16_t counter_set = 0;     // 0: none
  std::uint16_t cores = 1;           // it gets this many uids in a row
  std::optional<std::uint16_t> uid;  // by default, the one after the highest so far
};

class Registry {
 public:
  Registered<void> add_category(const std::string& name);
  // These return the new uid; for a counter, that of its first core.
  Registered<std::uint16_t> add_device(const std::string& name, std::uint16_t cores);
  Registered<std::uint16_t> add_counter_set(const std::string& name, std::uint16_t count);
  Registered<std::uint16_t> add_counter(const CounterSpec& spec);

  const wire::Directory& directory() const { return directory_; }

 private:
  enum class Kind : std::uint8_t { category, device, counter_set };

  Registered<void> add_name(Kind kind, const std::string& name, std::size_t index);
  Registered<void> make_room(const std::string& subject, std::size_t record_size);

  wire::Directory directory_;
  std::size_t body_size_ = wire::directory_size::header;
  std::map<std::pair<Kind, std::string>, std::size_t> indices_;
  std::set<std::tuple<std::size_t, std::uint16_t, std::uint16_t, std::string>> counter_names_;
  std::set<std::string> joined_names_;
  std::map<std::uint32_t, std::uint32_t> uid_ranges_;  // last uid to first
};

}  // namespace pipespec::client
