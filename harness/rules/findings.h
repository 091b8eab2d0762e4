// Collects findings, folds repeats, and places them in the packet that is being checked.
#pragma once

#include <fmt/format.h>

#include "rules/finding.h"
#include "wire/error.h"
#include "wire/framer.h"

namespace pipespec::rules {

// Some bytes of the current packet.
struct Field {
  std::size_t at;  // from the start of the packet
  std::size_t size;
};
inline constexpr Field type_word{0, 4};
inline constexpr Field length_word{4, 4};
constexpr Field in_body(std::uint64_t at, std::size_t size = 4) { return {wire::header_size + at, size}; }

class Findings {
 public:
  // `bytes` starts at the header, and may stop short of the packet's end.
  void enter_packet(std::uint64_t number, const wire::Header& header, Bytes bytes) {
    number_ = number;
    header_ = header;
    bytes_ = bytes;
  }
  std::uint64_t packet_number() const { return number_; }
  Place place_of(Field field, bool with_excerpt = true) const;

  // While this is set, rules that lost packets could seem to break are reported as `should`.
  void excuse_loss(bool excuse) { loss_excused_ = excuse; }

  // Something is wrong in the current packet.
  template <class... Args>
  void at(Field field, RuleId rule, fmt::format_string<Args...> format, Args&&... args) {
    if (!folds(rule, level_of(rule)))
      add({rule, level_of(rule), fmt::format(format, std::forward<Args>(args)...), place_of(field)});
  }
  // The same, where the evidence is too weak for the rule's own level.
  template <class... Args>
  void suspect(Field field, RuleId rule, fmt::format_string<Args...> format, Args&&... args) {
    if (!folds(rule, Level::should))
      add({rule, Level::should, fmt::format(format, std::forward<Args>(args)...), place_of(field)});
  }
  void unreadable(RuleId rule, const wire::DecodeError& error);

  // Something is wrong that is in no packet, or in an earlier one.
  void report(RuleId rule, std::string message, std::optional<Place> place = std::nullopt) {
    add({rule, level_of(rule), std::move(message), std::move(place)});
  }
  void add(Finding finding);

  const std::vector<Finding>& all() const { return findings_; }
  // At the rule's own level.
  bool has(RuleId rule) const;

 private:
  Level level_of(RuleId rule) const {
    return loss_excused_ && rule->loss == Loss::excuses ? Level::should : rule->level;
  }
  bool folds(RuleId rule, Level level);

  std::vector<Finding> findings_;
  std::uint64_t number_ = 0;
  wire::Header header_;
  Bytes bytes_;
  bool loss_excused_ = false;
};

}  // namespace pipespec::rules
