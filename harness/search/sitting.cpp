#include "search/sitting.h"

#include <algorithm>

#include "base/clock.h"
#include "report/defects.h"

namespace pipespec::search {
namespace {

using script::Commands;

Commands operator+(Commands first, const Commands& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Drops moves until no known trigger is left, nor anything that cannot be sent to this program.
Acts steer(Plan& plan, const Side& side, const KnownCauses& known) {
  while (true) {
    auto acts = side.acts_of(commands_of(plan));
    const auto unwanted = acts ? known.to_avoid(*acts, plan.bold) : acts.error();
    if (!unwanted) return std::move(*acts);
    std::size_t end = 0;
    plan.moves.erase(
        std::ranges::find_if(plan.moves, [&](const Commands& move) { return (end += move.size()) > *unwanted; }));
  }
}

}  // namespace

Commands commands_of(const Plan& plan) {
  Commands all;
  for (const Commands& move : plan.moves) all = std::move(all) + move;
  return all;
}

// The conversations are one script, so that a fault which takes several connections can be repeated like any other.
void Sitting::hold(const Converse& converse, const Side& side, const KnownCauses& known, Duration longest,
                   const std::stop_token& stop) {
  const Commands between = side.start_over();
  Commands all;
  std::vector<std::size_t> ends;                  // of each plan's commands in `all`
  std::vector<std::size_t> first_connections{1};  // of each plan
  for (Plan& plan : plans) {
    const Acts acts = steer(plan, side, known);
    all = std::move(all) + (ends.empty() ? Commands() : between) + commands_of(plan);
    ends.push_back(all.size());
    const auto reconnects = std::ranges::count_if(acts, [](Act act) { return act.has(Trait::reconnect); });
    first_connections.push_back(first_connections.back() + static_cast<std::size_t>(reconnects) + 1);
  }

  Time since{};  // the program's start, and then that of the conversation
  std::size_t connections = 0;
  bool timed_out = false;
  std::vector<std::size_t> reached_by_finding;
  const auto on_event = [&](const conversation::Event& event) {
    using enum conversation::EventKind;
    if (event.kind == started) std::tie(since, connections, reached) = std::tuple(event.time, 0, 0);
    timed_out = timed_out || event.kind == deadline;
    if (event.kind != connected) return;
    if (++connections == 1) start_took = event.time - since;
    if (reached == plans.size() || connections != first_connections[reached]) return;
    ++reached;
    since = base::now();
  };
  const auto enough = [&](std::span<const rules::Finding> findings) {
    reached_by_finding.resize(findings.size(), reached);
    return stop.stop_requested() || (reached != 0 && base::now() > since + longest);
  };
  script::Script script = script::flatten(side.script_of(all)).value();
  script.haste = haste;
  outcome = converse(script, {on_event, enough});
  came_back = connections > 1;
  reached = std::max<std::size_t>(reached, 1);
  reached_by_finding.resize(outcome.findings.size(), reached);

  const bool died = std::ranges::any_of(outcome.findings, [](const auto& one) { return one.ending.has_value(); });
  for (std::size_t index = 0; index < outcome.findings.size(); ++index) {
    const rules::Finding& finding = outcome.findings[index];
    const bool follows = report::origin_of(outcome.findings, index) != index || (died && !finding.ending);
    if (follows || finding.level != finding.rule->level) continue;
    const std::size_t at = std::clamp<std::size_t>(reached_by_finding[index], 1, reached) - 1;
    const Commands so_far(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(ends[at]));
    Edits scripts{commands_of(plans[at])};
    if (plans.size() > 1) scripts.push_back(commands_of(plans[at]) + between);
    if (at != 0) scripts.push_back(commands_of(plans[at - 1]) + between);
    if (plans.size() > 1) scripts.push_back(so_far + between);
    Acts acts = side.acts_of(scripts.back()).value_or(Acts());
    suspects.push_back({finding, plans[at], std::move(scripts), std::move(acts),
                        haste != 1 && !finding.ending && (timed_out || harms_program(finding))});
  }
}

}  // namespace pipespec::search
