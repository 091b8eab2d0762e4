#include "certify/subject_defects.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "report/defects.h"

namespace pipespec::certify {
namespace {

using subject::Operation;
using Role = subject::Property::Role;

// Ways to fail that have little to do with each other, so that two of them in one part are two defects.
enum class Aspect : std::uint8_t { answer, safety, leniency, old_layouts, constant_input, leak, cost };

struct Seen {
  report::Sighting sighting;
  const rules::Finding* finding;
  const Symptom* symptom;
  Aspect aspect;
  std::string gist;  // of the message's first line

  const subject::Part& part() const { return symptom->part; }
};
using Group = std::vector<Seen>;

Aspect aspect_of(const rules::Finding& finding, const Symptom& symptom) {
  if (symptom.killed && symptom.role == Role::measure && symptom.part.operation != Operation::buffer)
    return Aspect::cost;
  struct Row {
    rules::RuleId rule;
    Aspect aspect;
  };
  static constexpr Row aspects[] = {{"survival.subject-returns", Aspect::safety},
                                    {"survival.subject-in-bounds", Aspect::safety},
                                    {"survival.value-readable", Aspect::safety},
                                    {"framing.cut-body-refused", Aspect::leniency},
                                    {"framing.sink-makes-no-difference", Aspect::leniency},
                                    {"directory.old-layouts-read", Aspect::old_layouts},
                                    {"survival.input-unchanged", Aspect::constant_input},
                                    {"survival.memory-returned", Aspect::leak},
                                    {"survival.memory-in-proportion", Aspect::cost},
                                    {"survival.time-in-proportion", Aspect::cost}};
  const auto* found = std::ranges::find(aspects, finding.rule, &Row::rule);
  const Aspect aspect = found != std::end(aspects) ? found->aspect : Aspect::answer;
  // Only a decoder has inputs that it may refuse. Elsewhere one wrong size gives wrong bytes or a crash by turns.
  return aspect == Aspect::safety && symptom.part.operation != Operation::decoder ? Aspect::answer : aspect;
}

// Without the values of a difference, which follow " is ".
std::string gist_of_message(std::string_view message) {
  const std::string_view line = message.substr(0, message.find('\n'));
  return report::gist_of(line.substr(0, std::min(line.find(" is "), line.find(", at "))));
}

// A sender runs its kind's encoder on the buffer.
bool runs_code_of(const subject::Part& part, const subject::Part& other) {
  return part == other ||
         (part.operation == Operation::sender &&
          (other.operation == Operation::buffer || (other.operation == Operation::encoder && other.kind == part.kind)));
}

// Whether `later` is `plain` again, in the same code.
bool explains(const Seen& plain, const Seen& later) {
  if (!runs_code_of(later.part(), plain.part())) return false;
  // The features of a directory are tried apart just so that they can fail apart.
  if (later.aspect == Aspect::answer && later.part().operation == Operation::decoder && plain.aspect == later.aspect &&
      plain.symptom->role == Role::feature && later.symptom->role == Role::feature &&
      !later.symptom->needs_earlier_calls)
    return plain.gist == later.gist;
  if (plain.aspect == later.aspect) return true;
  if (later.aspect == Aspect::old_layouts) return plain.aspect == Aspect::answer && !later.gist.contains("returned");
  if (plain.aspect == Aspect::old_layouts) return false;
  // What we kill for its time or its memory never gets to be measured, and a large leak is also a high peak.
  const auto is_cost = [](const Seen& one) {
    return one.symptom->killed || one.aspect == Aspect::cost || one.aspect == Aspect::leak;
  };
  if (is_cost(plain) && is_cost(later))
    return plain.symptom->killed || later.symptom->killed || plain.finding->rule == "survival.memory-in-proportion" ||
           later.finding->rule == "survival.memory-in-proportion";
  // Memory that is spoilt shows in any way, and an unchecked size is also an unrefused one.
  const bool is_vague = later.symptom->needs_earlier_calls || later.aspect == Aspect::leniency;
  return plain.sighting.result == later.sighting.result || (is_vague && !is_cost(plain));
}

// Kinds that any codec handles with the same code, or the same strings.
std::string_view family_of(std::string_view kind) {
  if (kind.ends_with("selection")) return "selection";
  if (kind.ends_with("capture")) return "capture";
  return kind.starts_with("timeline") ? "directory" : kind;
}

bool is_same_direction(const Seen& one, const Seen& other) {
  const auto writes = [](const Seen& seen) {
    return seen.part().operation == Operation::encoder || seen.part().operation == Operation::sender;
  };
  return writes(one) ? writes(other) : one.part().operation == other.part().operation;
}

// Whether defects of two kinds look like one, in code that the kinds share. `kinds` have such a defect at all.
bool look_shared(const Group& one, const Group& other, std::size_t kinds) {
  const Seen& first = one.front();
  const Seen& second = other.front();
  if (first.part().kind == second.part().kind || !is_same_direction(first, second)) return false;
  for (const std::string& trigger : first.symptom->triggers) {
    if (std::ranges::count(second.symptom->triggers, trigger) != 0) return true;
  }
  if (first.aspect != second.aspect) return false;
  constexpr std::size_t most_by_chance = 3;
  return kinds > most_by_chance ||
         (family_of(first.part().kind) == family_of(second.part().kind) &&
          (first.gist == second.gist || first.aspect != Aspect::answer || first.symptom->needs_earlier_calls));
}

void join_shared(std::vector<Group>& groups) {
  const std::vector<Group> apart = std::move(groups);
  const auto kinds_like = [&](const Seen& one) {
    std::set<std::string_view> kinds;
    for (const Group& group : apart) {
      const Seen& other = group.front();
      if (is_same_direction(one, other) && one.aspect == other.aspect && one.symptom->role == other.symptom->role &&
          one.symptom->triggers.empty() == other.symptom->triggers.empty())
        kinds.insert(other.part().kind);
    }
    return kinds.size();
  };
  groups.clear();
  std::vector<std::size_t> homes;
  for (const Group& group : apart) {
    const auto earlier = std::span(apart).first(homes.size());
    const auto like = std::ranges::find_if(earlier, [&](const Group& other) {
      return look_shared(other, group, std::min(kinds_like(other.front()), kinds_like(group.front())));
    });
    homes.push_back(like != earlier.end() ? homes[static_cast<std::size_t>(like - earlier.begin())] : groups.size());
    if (homes.back() == groups.size()) groups.emplace_back();
    groups[homes.back()].insert(groups[homes.back()].end(), group.begin(), group.end());
  }
}

// "Directory decoder: device 0's name is "", not "a""
std::string title_of(const Group& group) {
  const Seen& first = group.front();
  std::vector<std::string_view> kinds;
  for (const Seen& one : group) {
    if (!first.part().kind.empty() && std::ranges::count(kinds, one.part().kind) == 0) kinds.push_back(one.part().kind);
  }
  const std::string all_kinds = fmt::to_string(fmt::join(kinds, ", "));
  const std::string_view message = first.finding->message;
  std::string_view line = message.substr(0, message.find('\n'));
  if (line.starts_with("in what ")) line.remove_prefix(line.find(", ") + 2);
  return fmt::format("The {}{}: {}{}", subject::Part{first.part().operation, all_kinds}.name(),
                     kinds.size() > 1 ? "s" : "", first.symptom->needs_earlier_calls ? "after other calls, " : "",
                     line);
}

}  // namespace

std::vector<report::Defect> subject_defects(const report::Run& run, const Symptoms& symptoms) {
  std::vector<Seen> all;
  for (std::size_t result = 0; result < run.cases.size(); ++result) {
    const std::vector<rules::Finding>& findings = run.cases[result].outcome.findings;
    for (std::size_t index = 0; index < findings.size(); ++index) {
      const Symptom& symptom = symptoms.at(run.cases[result].id).at(index);
      all.push_back({{result, index},
                     &findings[index],
                     &symptom,
                     aspect_of(findings[index], symptom),
                     gist_of_message(findings[index].message)});
    }
  }
  // The plainest sighting of a defect comes first, and the others are measured against it.
  std::ranges::stable_sort(all, {}, [](const Seen& one) {
    const Symptom& symptom = *one.symptom;
    return std::tuple(one.finding->level != rules::Level::must, symptom.part.operation == Operation::sender,
                      symptom.killed, symptom.needs_earlier_calls && symptom.role != Role::sequence, symptom.role);
  });
  std::vector<Group> groups;
  for (const Seen& one : all) {
    const auto home = std::ranges::find_if(groups, [&](const Group& group) {
      return explains(group.front(), one) || std::ranges::any_of(group, [&](const Seen& other) {
               return other.symptom->role != Role::mixture && other.aspect != group.front().aspect &&
                      explains(other, one);
             });
    });
    (home != groups.end() ? *home : groups.emplace_back()).push_back(one);
  }
  join_shared(groups);

  std::vector<report::Defect> defects;
  for (const Group& group : groups) {
    report::Defect& defect = defects.emplace_back(title_of(group));
    for (const Seen& one : group) defect.sightings.push_back(one.sighting);
  }
  report::sort_gravest_first(defects, run);
  return defects;
}

}  // namespace pipespec::certify
