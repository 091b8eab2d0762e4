#include "client/registry.h"

#include <algorithm>
#include <cmath>

#include "wire/framer.h"
#include "wire/text.h"

namespace pipespec::client {
namespace {

constexpr std::size_t most_records = 0xffff;

std::unexpected<std::string> rejected(const std::string& subject, std::string_view why) {
  return std::unexpected(subject + ": " + std::string(why));
}

bool is_text(std::string_view text) { return !text.empty() && wire::is_seven_bit(text); }
bool is_name(std::string_view text) { return !text.empty() && wire::is_identifier(text); }

// Empty if there is nothing wrong with the counter by itself.
std::string_view fault_in(const CounterSpec& spec) {
  if (!is_text(spec.name)) return "the name must be 7-bit text, and not empty";
  if (!is_text(spec.description)) return "the description must be 7-bit text, and not empty";
  if (spec.units && !is_name(*spec.units)) return "the units must be letters, digits and _";
  if (spec.counter_class > wire::CounterClass::absolute) return "the class must be delta or absolute";
  if (spec.interpolation > wire::Interpolation::step) return "the interpolation must be linear or step";
  if (!std::isfinite(spec.multiplier) || spec.multiplier == 0) return "the multiplier must be finite and not zero";
  if (spec.cores == 0) return "it must have at least one core";
  return {};
}

// What gatord selects a counter by, if it is in no counter set.
std::string joined_name(const CounterSpec& spec, const wire::Directory& directory) {
  const std::string device = spec.device != 0 ? directory.devices[spec.device - 1].name + "_" : "";
  std::string name = spec.category + "_" + device + spec.name;
  std::ranges::replace_if(name, [](char c) { return std::string_view(" \t\n\v\f\r").contains(c); }, '_');
  return name;
}

}  // namespace

Registered<void> Registry::add_category(const std::string& name) {
  auto added = add_name(Kind::category, name, directory_.categories.size());
  if (added) directory_.categories.push_back({name, {}});
  return added;
}

Registered<std::uint16_t> Registry::add_device(const std::string& name, std::uint16_t cores) {
  const std::size_t index = directory_.devices.size();
  if (const auto added = add_name(Kind::device, name, index); !added) return std::unexpected(added.error());
  directory_.devices.push_back({static_cast<std::uint16_t>(index + 1), cores, name});
  return directory_.devices.back().uid;
}

Registered<std::uint16_t> Registry::add_counter_set(const std::string& name, std::uint16_t count) {
  if (count == 0)
    return rejected("counter set '" + name + "'", "with a count of 0, gatord offers none of its counters");
  const std::size_t index = directory_.counter_sets.size();
  if (const auto added = add_name(Kind::counter_set, name, index); !added) return std::unexpected(added.error());
  directory_.counter_sets.push_back({static_cast<std::uint16_t>(index + 1), count, name});
  return directory_.counter_sets.back().uid;
}

Registered<std::uint16_t> Registry::add_counter(const CounterSpec& spec) {
  const std::string subject = "counter '" + spec.name + "'";
  if (const std::string_view fault = fault_in(spec); !fault.empty()) return rejected(subject, fault);
  if (spec.device > directory_.devices.size()) return rejected(subject, "its device is not registered");
  if (spec.counter_set > directory_.counter_sets.size()) return rejected(subject, "its counter set is not registered");
  const auto category = indices_.find({Kind::category, spec.category});
  if (category == indices_.end()) return rejected(subject, "its category is not registered");
  std::vector<wire::Counter>& counters = directory_.categories[category->second].counters;
  if (counters.size() == most_records) return rejected(subject, "a category holds at most 65535 counters");

  std::tuple full_name{category->second, spec.device, spec.counter_set, spec.name};
  if (counter_names_.contains(full_name))
    return rejected(subject, "the name is taken in this category, device and counter set");
  std::string joined = joined_name(spec, directory_);
  if (spec.counter_set == 0 && joined_names_.contains(joined))
    return rejected(subject, "gatord would call both this and an earlier counter " + joined);

  const std::uint32_t after_highest = uid_ranges_.empty() ? 0 : uid_ranges_.rbegin()->first + 1;
  const std::uint32_t first = spec.uid ? *spec.uid : after_highest;
  const std::uint32_t last = first + spec.cores - 1;
  if (last > 0xffff) return rejected(subject, "uids end at 65535");
  const auto neighbour = uid_ranges_.lower_bound(first);
  if (neighbour != uid_ranges_.end() && neighbour->second <= last) return rejected(subject, "a uid is taken");

  const auto room =
      make_room(subject, wire::directory_size::counter + wire::string_size(spec.name) +
                             wire::string_size(spec.description) + (spec.units ? wire::string_size(*spec.units) : 0));
  if (!room) return std::unexpected(room.error());

  counter_names_.insert(std::move(full_name));
  if (spec.counter_set == 0) joined_names_.insert(std::move(joined));
  uid_ranges_.emplace(last, first);
  counters.push_back({static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(last), spec.device,
                      spec.counter_set, spec.counter_class, spec.interpolation, spec.multiplier, spec.name,
                      spec.description, spec.units});
  return counters.back().uid;
}

Registered<void> Registry::add_name(Kind kind, const std::string& name, std::size_t index) {
  constexpr const char* kinds[] = {"category '", "device '", "counter set '"};
  const std::string subject = kinds[static_cast<int>(kind)] + name + "'";
  if (kind == Kind::device && !is_text(name)) return rejected(subject, "the name must be 7-bit text, and not empty");
  if (kind != Kind::device && !is_name(name)) return rejected(subject, "the name must be letters, digits and _");
  if (indices_.contains({kind, name})) return rejected(subject, "the name is taken");
  if (index == most_records) return rejected(subject, "a directory holds at most 65535 of these");
  const std::size_t fixed = kind == Kind::category ? wire::directory_size::category : wire::directory_size::device;
  auto room = make_room(subject, fixed + wire::string_size(name));
  if (room) indices_[{kind, name}] = index;
  return room;
}

Registered<void> Registry::make_room(const std::string& subject, std::size_t record_size) {
  const std::size_t with_table_entry = body_size_ + record_size + 4;
  if (with_table_entry > wire::max_body_size) return rejected(subject, "a directory takes at most 64 MiB");
  body_size_ = with_table_entry;
  return {};
}

}  // namespace pipespec::client
