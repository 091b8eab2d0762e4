// Collects findings, folds repeats, and places them in the packet that is being checked.
#pragma once

#include <algorithm>
#include <utility>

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
  void enter_packet(std::uint64_t number, const wire::Header& header, Bytes bytes, ByteOrder order) {
    order_ = order;
    number_ = number;
    header_ = header;
    bytes_ = bytes;
  }
  std::uint64_t packet_number() const { return number_; }
  // A report names the fields of a whole packet. Whoever keeps many places must ask for less.
  enum class Excerpt : std::uint8_t { none, nearby, whole_packet };
  Place place_of(Field field, Excerpt excerpt = Excerpt::whole_packet) const;

  // While there is a cause, rules that lost packets could seem to break are reported as `should`.
  void excuse_loss(std::string_view cause) { excuse_ = cause; }
  // The same for as long as this lives.
  class [[nodiscard]] Excused {
   public:
    Excused(Findings& findings, std::string_view cause)
        : findings_(findings), before_(std::exchange(findings.excuse_, cause)) {}
    Excused(const Excused&) = delete;
    Excused& operator=(const Excused&) = delete;
    ~Excused() { findings_.excuse_ = before_; }

   private:
    Findings& findings_;
    std::string_view before_;
  };

  // From now on the rule is not reported.
  void waive(std::string_view id);
  bool waives(RuleId rule) const { return std::ranges::count(waived_, rule) != 0; }
  void leave_unchecked(RuleId rule, std::string reason);
  const std::vector<Unchecked>& unchecked() const { return unchecked_; }
  // The input is past one of our own limits. All else is still judged, but the run cannot pass.
  void pass_limit(std::string limit) {
    if (limit_passed_.empty()) limit_passed_ = std::move(limit);
  }
  const std::string& limit_passed() const { return limit_passed_; }

  // Something is wrong in the current packet.
  template <class... Args>
  void at(Field field, RuleId rule, fmt::format_string<Args...> format, Args&&... args) {
    if (!folds(rule, level_of(rule)))
      add({rule, level_of(rule), fmt::format(format, std::forward<Args>(args)...), place_of(field)});
  }
  // The same, where the evidence is too weak for the rule's own level.
  template <class... Args>
  void suspect(Field field, RuleId rule, std::string_view excuse, fmt::format_string<Args...> format, Args&&... args) {
    if (!folds(rule, Level::should))
      add({rule, Level::should, fmt::format(format, std::forward<Args>(args)...), place_of(field), {}, 1, excuse});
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
    return !excuse_.empty() && rule->loss == Loss::excuses ? Level::should : rule->level;
  }
  bool folds(RuleId rule, Level level);

  std::vector<Finding> findings_;
  std::uint64_t number_ = 0;
  wire::Header header_;
  Bytes bytes_;
  ByteOrder order_ = native_order;
  std::string_view excuse_;
  std::vector<RuleId> waived_;
  std::vector<Unchecked> unchecked_;
  std::string limit_passed_;
};

}  // namespace pipespec::rules
