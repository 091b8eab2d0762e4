#include "search/cause.h"

#include <algorithm>
#include <numeric>

#include "report/defects.h"

namespace pipespec::search {
namespace {

bool look_alike(const rules::Finding& a, const rules::Finding& b) {
  return report::symptom_of(a) == report::symptom_of(b);
}

bool always_harms(const Cause& cause) { return cause.certain() && harms_program(cause.finding); }

bool are_one_defect(const Cause& clearest, const Cause& other) {
  const bool same_theme = clearest.trigger.theme() == other.trigger.theme() && !other.trigger.theme().empty();
  if (!harms_program(clearest.finding) && !harms_program(other.finding)) {
    // What is wrong in an area already is likely to go wrong there in more ways when more is asked.
    const auto area_of = [](const Cause& one) {
      return one.finding.rule->id.substr(0, one.finding.rule->id.find('.'));
    };
    return same_theme || (area_of(clearest) == area_of(other) &&
                          (other.trigger.extends(clearest.trigger) || clearest.trigger.extends(other.trigger)));
  }
  return look_alike(clearest.finding, other.finding) && (same_theme || !other.certain());
}

}  // namespace

bool harms_program(const rules::Finding& finding) {
  return report::is_vague(finding) && finding.rule != "survival.connection-kept";
}

std::string Cause::name() const {
  const std::string_view rule = finding.rule->id;
  if (!harms_program(finding)) return std::string(rule);
  const std::string folder = rule == "survival.program-lives"    ? ""
                             : rule == "survival.memory-bounded" ? "memory/"
                                                                 : std::string(rule.substr(rule.find('.') + 1)) + '/';
  return folder + (shrunk ? "" : "unshrunk/") + trigger.name();
}

std::vector<std::vector<std::size_t>> group_into_defects(std::span<const Cause> causes) {
  std::vector<std::size_t> order(causes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) {
    const Cause& one = causes[index];
    return std::tuple(one.finding.level != rules::Level::must, !one.certain(), one.commands.size());
  });
  std::vector<std::vector<std::size_t>> groups;
  for (const std::size_t index : order) {
    const auto home = std::ranges::find_if(
        groups, [&](const auto& group) { return are_one_defect(causes[group.front()], causes[index]); });
    (home != groups.end() ? *home : groups.emplace_back()).push_back(index);
  }
  return groups;
}

bool KnownCauses::any(const std::function<bool(const Cause&)>& test) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(causes_, test);
}

bool KnownCauses::add(const Cause& cause) {
  const std::string name = cause.name();
  const bool known =
      any([&](const Cause& one) { return one.name() == name; }) ||
      (harms_program(cause.finding) ? !cause.certain() && explain_flaky(cause.finding) : has_symptom(cause.finding));
  // A known cause is kept too: its trigger may be a little different, and is one more to steer away from.
  const std::scoped_lock lock(mutex_);
  causes_.push_back(cause);
  return !known;
}

bool KnownCauses::has_symptom(const rules::Finding& finding) const {
  return any([&](const Cause& one) { return look_alike(one.finding, finding); });
}

bool KnownCauses::explain(const rules::Finding& finding, std::span<const Act> acts) const {
  if (!harms_program(finding)) return has_symptom(finding);
  return any([&](const Cause& one) {
    const bool suffices = always_harms(one) || (one.shrunk && look_alike(one.finding, finding));
    return suffices &&
           (one.trigger.empty() ? one.finding.rule == finding.rule : one.trigger.found_in(acts).has_value());
  });
}

bool KnownCauses::explain_flaky(const rules::Finding& finding) const {
  // Silent deaths all look alike, so one that is certain does not vouch for a race.
  const bool silent = report::last_words(finding).empty();
  return any([&](const Cause& one) { return look_alike(one.finding, finding) && !(silent && one.certain()); });
}

std::optional<std::size_t> KnownCauses::to_avoid(std::span<const Act> acts, bool bold) const {
  std::optional<std::size_t> command;
  any([&](const Cause& one) {
    const bool hinders = one.shrunk && one.failures != 0 && one.finding.level == rules::Level::must;
    if (always_harms(one) || (hinders && !bold)) command = one.trigger.found_in(acts);
    return command.has_value();
  });
  return command;
}

}  // namespace pipespec::search
