#include "rules/findings.h"

#include <algorithm>

namespace pipespec::rules {

Place Findings::place_of(Field field, Excerpt excerpt) const {
  constexpr std::size_t context = 64;
  constexpr std::size_t largest_kept = 64 << 10;  // far above any packet of Arm NN's
  const std::size_t at = std::min(field.at, bytes_.size());
  const std::size_t size = std::min({field.size, bytes_.size() - at, context});
  const std::size_t around = excerpt == Excerpt::whole_packet && bytes_.size() <= largest_kept ? largest_kept : context;
  const std::size_t from = (at - std::min(at, around)) & ~std::size_t{15};
  const std::size_t to = excerpt == Excerpt::none ? from : std::min(bytes_.size(), at + size + around);
  const Bytes kept = bytes_.subspan(from, to - from);
  return {number_,
          header_.type,
          header_.offset + at,
          static_cast<std::uint32_t>(size),
          header_.offset + from,
          {kept.begin(), kept.end()},
          header_.offset,
          order_};
}

void Findings::unreadable(RuleId rule, const wire::DecodeError& error) {
  const bool no_such_field = error.problem == wire::Problem::too_short && error.record.empty();
  if (folds(rule, rule->level)) return;
  add({rule, rule->level, describe(error),
       place_of(no_such_field ? length_word : in_body(error.at, error.problem == wire::Problem::bad_size ? 1 : 4))});
}

void Findings::add(Finding finding) {
  if (finding.level != finding.rule->level && finding.excuse.empty()) finding.excuse = excuse_;
  if (!folds(finding.rule, finding.level)) findings_.push_back(std::move(finding));
}

void Findings::waive(std::string_view id) {
  const Rule* rule = find_rule(id);
  if (rule != nullptr && std::ranges::count(waived_, RuleId(*rule)) == 0) waived_.emplace_back(*rule);
}

void Findings::leave_unchecked(RuleId rule, std::string reason) {
  if (std::ranges::count(waived_, rule) + std::ranges::count(unchecked_, rule, &Unchecked::rule) == 0)
    unchecked_.push_back({rule, std::move(reason)});
}

bool Findings::has(RuleId rule) const {
  return std::ranges::any_of(findings_, [&](const Finding& f) { return f.level == rule->level && f.rule == rule; });
}

bool Findings::folds(RuleId rule, Level level) {
  const auto first =
      std::ranges::find_if(findings_, [&](const Finding& f) { return f.level == level && f.rule == rule; });
  if (first != findings_.end()) ++first->count;
  return first != findings_.end() || std::ranges::count(waived_, rule) != 0;
}

}  // namespace pipespec::rules
