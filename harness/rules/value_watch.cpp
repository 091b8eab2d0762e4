#include "rules/value_watch.h"

namespace pipespec::rules {

void ValueWatch::on_run(std::uint16_t uid, Duration period, const ValueRun& run) {
  constexpr std::uint64_t least_samples = 3;
  constexpr std::size_t most_groups = 8;  // bounds the memory; the suite makes three
  if (run.samples < least_samples) return;
  const double mean = run.sum / static_cast<double>(run.samples);
  std::vector<Group>& groups = groups_[uid];
  auto group =
      std::ranges::find_if(groups, [&](const Group& one) { return one.period == period && one.place == run.place; });
  ++runs_;
  if (group == groups.end() && groups.size() == most_groups) return;
  if (group == groups.end()) group = groups.insert(group, {period, run.place, runs_, runs_, mean, mean});
  *group = {period,
            run.place,
            group->first,
            runs_,
            std::min(group->least, mean),
            std::max(group->most, mean),
            group->sum + mean,
            group->runs + 1,
            std::min(group->lowest, run.lowest),
            std::max(group->highest, run.highest),
            group->rising_runs + (run.always_rose ? 1 : 0)};
}

void ValueWatch::finish() {
  for (const auto& [uid, groups] : groups_) {
    const CounterIndex::Entry* counter = context_.status.counters ? context_.status.counters->find(uid) : nullptr;
    if (counter != nullptr && !counter->absolute()) look_for_a_total(*counter, groups);
    for (const Group& one : groups) {
      for (const Group& other : groups) {
        const bool alternated = std::min(one.runs, other.runs) >= 2 && one.first < other.last && other.first < one.last;
        if (counter != nullptr && alternated) compare(*counter, one, other);
      }
    }
  }
}

void ValueWatch::look_for_a_total(const CounterIndex::Entry& counter, std::span<const Group> groups) {
  constexpr int least_runs = 4;  // noise makes one short run rise throughout, and never so many
  int runs = 0;
  for (const Group& group : groups) {
    if (group.rising_runs != group.runs) return;
    runs += group.runs;
  }
  if (runs < least_runs) return;
  context_.findings.report(
      "capture.values-fit-class",
      fmt::format("the delta counter {} rises with every sample, as a running total does, under each of {} selections",
                  base::quote(counter.name), runs));
}

void ValueWatch::compare(const CounterIndex::Entry& counter, const Group& one, const Group& other) {
  constexpr double far_apart = 4;  // more than the same work varies by, between runs that alternate
  const auto report = [&](RuleId rule, std::string_view condition, std::string_view other_condition) {
    context_.findings.report(
        rule, fmt::format("{} counter {} is about {:.4g} {}, and about {:.4g} {}",
                          counter.absolute() ? "the absolute" : "the delta", base::quote(counter.name), one.mean(),
                          condition, other.mean(), other_condition));
  };
  // A level that swings with the work can be low in two runs by chance, but its samples then overlap.
  if (one.period == other.period && other.least > far_apart * (one.most + 1) && other.lowest > one.highest)
    report("capture.values-own", fmt::format("as sample {} of {}", one.place.first + 1, one.place.second),
           fmt::format("as sample {} of {}", other.place.first + 1, other.place.second));

  const double longer = static_cast<double>(other.period.count()) / static_cast<double>(one.period.count());
  if (one.place != other.place || longer < 2 * far_apart || one.least < 1) return;
  const bool grows = other.least > one.most * longer / 2;
  const bool stays = other.mean() < one.mean() * longer / far_apart && other.least >= 1;
  if (counter.absolute() ? grows : stays)
    report("capture.values-fit-class", "with a period of " + base::duration_text(one.period),
           "with " + base::duration_text(other.period));
}

}  // namespace pipespec::rules
