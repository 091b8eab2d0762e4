#include "script/uid_pick.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/text_lines.h"

namespace pipespec::script {
namespace {

using Counters = std::span<const rules::CounterIndex::Entry>;

class Picker {
 public:
  Picker(const rules::CounterIndex& index, std::size_t room) : index_(index), room_(room) {}

  // Returns what the directory lacks, or nothing.
  std::string add(const UidPick& pick) {
    using enum UidPick::Kind;
    const Counters counters = index_.counters;
    const auto wide = std::ranges::find_if(counters, [](const auto& counter) { return counter.max_uid > counter.uid; });
    if (pick.kind != range && pick.kind != unknown && pick.kind != any && counters.empty()) return "counters";
    if ((pick.kind == per_core || pick.kind == last_core) && wide == counters.end()) return "per-core counter";
    switch (pick.kind) {
      case range:
        for (std::uint32_t uid = pick.from; uid <= pick.to; ++uid) uids_.push_back(static_cast<std::uint16_t>(uid));
        return {};
      case nth: add_counter(counters[pick.from % counters.size()]); return {};
      case last: add_counter(counters.back()); return {};
      case any:
      case all: add_within_limits(counters); return {};
      case others: add_within_limits(counters.subspan(1)); return counters.size() > 1 ? "" : "second counter";
      case oversubscribed: return add_oversubscribed() ? "" : "counter set with more counters than may be active";
      case per_core: add_counter(*wide); return {};
      case last_core: add_uids(wide->max_uid, wide->max_uid); return {};
      case unknown: return add_unknown() ? "" : "unused uid";
      case padding: add_padding(); return {};
      case repeats: add_repeats(pick.from); return {};
      case named:
        return add_named(pick.glob) ? "" : fmt::format("counter named {}; it has {}", base::quote(pick.glob), names());
    }
    std::unreachable();
  }

  std::vector<std::uint16_t>& uids() { return uids_; }

 private:
  void add_uids(std::uint32_t from, std::uint32_t to) {
    for (; from <= to && uids_.size() < room_; ++from) uids_.push_back(static_cast<std::uint16_t>(from));
  }
  void add_counter(const rules::CounterIndex::Entry& counter) { add_uids(counter.uid, counter.max_uid); }

  void add_within_limits(Counters counters) {
    std::map<std::uint16_t, std::uint16_t> left = index_.set_limits;
    const std::size_t before = uids_.size();
    for (const auto& counter : counters) {
      const auto limit = left.find(counter.counter_set);
      if (limit != left.end() && limit->second == 0) continue;
      if (limit != left.end()) --limit->second;
      add_counter(counter);
    }
    if (uids_.size() == before && !counters.empty()) add_counter(counters.front());
  }

  void add_repeats(std::size_t count) {
    const std::size_t first = uids_.size();
    add_within_limits(index_.counters);
    for (std::size_t from = first; from < uids_.size() && uids_.size() < std::min(first + count, room_); ++from)
      uids_.push_back(std::uint16_t{uids_[from]});
  }

  bool add_oversubscribed() {
    std::map<std::uint16_t, std::size_t> members;
    for (const auto& counter : index_.counters) {
      ++members[counter.counter_set];
      add_counter(counter);
    }
    return std::ranges::any_of(index_.set_limits, [&](const auto& set) { return members[set.first] > set.second; });
  }

  // The uids just past a counter's last find off-by-one errors; the greatest finds a table indexed without a check.
  bool add_unknown() {
    std::uint32_t end = 0x10000;  // of the free uids
    for (auto top = index_.counters.rbegin(); top != index_.counters.rend() && top->max_uid + 1U == end; ++top)
      end = top->uid;
    if (end == 0) return false;
    const std::size_t before = uids_.size();
    for (const auto& counter : index_.counters) {
      const std::uint32_t next = counter.max_uid + 1U;
      if (uids_.size() < before + 2 && next < end - 1 && index_.find(static_cast<std::uint16_t>(next)) == nullptr)
        add_uids(next, next);
    }
    add_uids(end - 1, end - 1);
    return true;
  }

  void add_padding() {
    const std::size_t end = uids_.size() + std::min<std::size_t>(1000, room_ / 2);
    for (std::uint32_t uid = 0; uid <= 0xffff && uids_.size() < end; ++uid) {
      if (index_.find(static_cast<std::uint16_t>(uid)) == nullptr) add_uids(uid, uid);
    }
  }

  bool add_named(const std::string& glob) {
    bool found = false;
    for (const auto& counter : index_.counters) {
      if (fnmatch(glob.c_str(), counter.name.c_str(), 0) != 0) continue;
      found = true;
      add_counter(counter);
    }
    return found;
  }

  std::string names() const {
    constexpr std::size_t most = 20;  // a directory may have thousands
    std::vector<std::string> quoted;
    for (const auto& counter : Counters(index_.counters).first(std::min(most, index_.counters.size())))
      quoted.push_back(base::quote(counter.name));
    if (index_.counters.size() > most) quoted.push_back(fmt::format("and {} more", index_.counters.size() - most));
    return fmt::format("{}", fmt::join(quoted, ", "));
  }

  const rules::CounterIndex& index_;
  std::size_t room_;
  std::vector<std::uint16_t> uids_;
};

constexpr std::pair<std::string_view, UidPick::Kind> plain_picks[] = {
    {"first", UidPick::Kind::nth},         {"last", UidPick::Kind::last},
    {"all", UidPick::Kind::all},           {"any", UidPick::Kind::any},
    {"others", UidPick::Kind::others},     {"oversubscribed", UidPick::Kind::oversubscribed},
    {"per-core", UidPick::Kind::per_core}, {"last-core", UidPick::Kind::last_core},
    {"unknown", UidPick::Kind::unknown},   {"padding", UidPick::Kind::padding},
};

constexpr std::pair<std::string_view, UidPick::Kind> numbered_picks[] = {{"counter:", UidPick::Kind::nth},
                                                                         {"repeats:", UidPick::Kind::repeats}};

std::optional<std::uint16_t> parse_uid(std::string_view word) {
  const auto number = base::parse_number(word);
  return number && *number <= 0xffff ? std::optional(static_cast<std::uint16_t>(*number)) : std::nullopt;
}

}  // namespace

std::optional<UidPick> parse_uid_pick(std::string_view word) {
  using enum UidPick::Kind;
  for (const auto& [name, kind] : plain_picks) {
    if (word == name) return UidPick{kind};
  }
  if (word.starts_with("name:")) return UidPick{.kind = named, .glob = std::string(word.substr(5))};
  for (const auto& [prefix, kind] : numbered_picks) {
    if (!word.starts_with(prefix)) continue;
    const auto number = parse_uid(word.substr(prefix.size()));
    return number ? std::optional(UidPick{kind, *number}) : std::nullopt;
  }
  const std::size_t dash = word.find('-');
  const auto from = parse_uid(word.substr(0, dash));
  const auto to = dash == std::string_view::npos ? from : parse_uid(word.substr(dash + 1));
  return from && to && *from <= *to ? std::optional(UidPick{range, *from, *to}) : std::nullopt;
}

std::string word_of(const UidPick& pick) {
  using enum UidPick::Kind;
  if (pick.kind == named) return "name:" + pick.glob;
  if (pick.kind == nth && pick.from != 0) return fmt::format("counter:{}", pick.from);
  if (pick.kind == repeats) return fmt::format("repeats:{}", pick.from);
  if (pick.kind == range)
    return pick.from == pick.to ? std::to_string(pick.from) : fmt::format("{}-{}", pick.from, pick.to);
  return std::string(std::ranges::find(plain_picks, pick.kind, [](const auto& one) { return one.second; })->first);
}

std::expected<std::vector<std::uint16_t>, std::string> resolve(std::span<const UidPick> picks,
                                                               const rules::CounterIndex& index, std::size_t room) {
  Picker picker(index, room);
  for (const UidPick& pick : picks) {
    if (const std::string lacking = picker.add(pick); !lacking.empty())
      return std::unexpected("the directory has no " + lacking);
  }
  return std::move(picker.uids());
}

}  // namespace pipespec::script
