#include "report/defects.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "base/text.h"

namespace pipespec::report {
namespace {

using rules::Finding;
constexpr auto gatord = conversation::Profile::gatord;
using Kinds = std::set<std::string_view>;

bool is_softened(const Finding& finding) { return finding.level != finding.rule->level; }

// Rules that one fault breaks by turns, depending on which bytes or which deadline happen to come next.
std::string_view first_of_kin(rules::RuleId rule) {
  static constexpr rules::RuleId kin[][2] = {
      {"framing.length-plausible", "framing.type-known"},
      {"framing.packets-whole", "framing.type-known"},
      {"directory.request-answered", "handshake.directory-follows-ack"},
  };
  const auto* found = std::ranges::find(kin, rule, [](const auto& pair) { return pair[0]; });
  return found != std::end(kin) ? (*found)[1]->id : rule->id;
}

// Whether a client that breaks `cause` cannot help seeming to break `effect`, in a case that goes on from there.
bool entails(rules::RuleId cause, rules::RuleId effect) {
  static constexpr rules::RuleId entailments[][2] = {
      {"selection.echo-asked-for", "selection.echo-matches"},  // each later echo is paired with the wrong command
      {"selection.echo-asked-for", "selection.stop-echoed-as-stop"},
      {"capture.stops", "capture.only-selected"},
      {"directory.uids-unique", "capture.every-uid-arrives"},  // the uids of one counter stand for the other
      {"directory.uids-unique", "selection.echo-matches"},
      {"directory.uid-range-ordered", "selection.echo-matches"},
      {"directory.counters-stay", "selection.echo-matches"},
      {"metadata.table-usable", "framing.types-listed"},
      {"timeline.deactivation-stops", "timeline.activation-starts"},  // what never stopped does not start again
      {"timeline.directory-first", "timeline.guids-declared-first"},  // the unreadable messages declared them
  };
  return std::ranges::any_of(entailments, [&](const auto& pair) { return pair[0] == cause && pair[1] == effect; });
}

// A packet of a known type, sent by the wrong side, still has a true length.
bool loses_framing(const Finding& finding) {
  const bool known_type =
      finding.rule == "framing.type-known" && finding.place && find_kind(finding.place->type) != nullptr;
  return first_of_kin(finding.rule) == "framing.type-known" && !known_type;
}

// An uncaught exception of the program's own type is one defect, whichever of its messages the race picks.
std::string reason_for_ending(const Finding& finding) {
  for (std::string& line : base::printable_lines(finding.ending->output)) {
    if (line.starts_with("terminate called after throwing") && !line.contains("'std::")) return std::move(line);
  }
  return last_words(finding);
}

bool gives_a_reason(const Finding& finding) {
  const bool chose_to_end = finding.ending->signal.empty() || finding.ending->signal == "SIGABRT";
  return chose_to_end && !reason_for_ending(finding).empty();
}

Kinds kinds_in(const CaseResult& result, std::optional<bool> unusual = std::nullopt) {
  Kinds kinds;
  for (const Circumstance& one : result.circumstances) {
    if (one.unusual == unusual.value_or(one.unusual)) kinds.insert(one.kind);
  }
  return kinds;
}

// The circumstance that a failure is put down to. Null if nothing happened but the handshake.
const Circumstance* trigger_in(const CaseResult& result) {
  const Circumstances& all = result.circumstances;
  const auto unusual = std::find_if(all.rbegin(), all.rend(), [](const Circumstance& one) { return one.unusual; });
  return unusual != all.rend() ? &*unusual : all.empty() ? nullptr : &all.back();
}

class Grouping {
 public:
  explicit Grouping(const Run& run) : run_(run) {}

  std::vector<Defect> defects() && {
    std::vector<Sighting> own;
    std::vector<std::pair<Sighting, Sighting>> followers;
    for (std::size_t result = 0; result < run_.cases.size(); ++result) {
      const auto& findings = run_.cases[result].outcome.findings;
      for (std::size_t index = 0; index < findings.size(); ++index) {
        const std::size_t origin = origin_of(findings, index);
        if (origin == index) own.push_back({result, index});
        if (origin != index) followers.push_back({{result, index}, {result, origin}});
        shown_[symptom_of(findings[index])].insert(result);
      }
    }
    // The plainest sighting of a defect comes first, and the others are measured against it.
    std::ranges::stable_sort(own, {}, [&](Sighting one) {
      const CaseResult& result = run_.result(one);
      const Finding& finding = run_.finding(one);
      const bool on_topic =
          !is_vague(finding) && result.id.starts_with(finding.rule->id.substr(0, finding.rule->id.find('.')));
      return std::tuple(is_softened(finding), kinds_in(result, true).size(), result.circumstances.size(), !on_topic,
                        result.least_duration);
    });
    for (const Sighting one : own) place(one);
    for (const auto& [one, origin] : followers) {
      std::ranges::find_if(defects_, [&](const Defect& defect) {
        return std::ranges::count(defect.sightings, origin) != 0;
      })->sightings.push_back(one);
    }
    join_effects_to_causes();
    for (Defect& defect : defects_) {
      defect.title = title(defect);
      defect.spares_gatord = spares_gatord(defect);
    }
    return std::move(defects_);
  }

 private:
  void place(Sighting one) {
    auto home = std::ranges::find_if(defects_, [&](const Defect& defect) { return explains(defect.clearest(), one); });
    if (home == defects_.end())
      home =
          std::ranges::find_if(defects_, [&](const Defect& defect) { return garbled_alike(defect.clearest(), one); });
    (home != defects_.end() ? *home : defects_.emplace_back()).sightings.push_back(one);
  }

  void join_effects_to_causes() {
    for (auto effect = defects_.begin(); effect != defects_.end();) {
      const auto cause = std::ranges::find_if(defects_, [&](const Defect& one) { return causes(one, *effect); });
      if (cause == defects_.end()) {
        ++effect;
        continue;
      }
      // What happens with gatord says more than the echo that gave it away.
      const bool of_echo = run_.finding(cause->clearest()).rule->id.starts_with("selection.");
      const auto where = of_echo && only_with_gatord(*effect) ? cause->sightings.begin() : cause->sightings.end();
      cause->sightings.insert(where, effect->sightings.begin(), effect->sightings.end());
      effect = defects_.erase(effect);
    }
  }

  bool only_with_gatord(const Defect& defect) const {
    return std::ranges::all_of(defect.sightings, [&](Sighting one) { return run_.result(one).profile == gatord; });
  }

  bool causes(const Defect& cause, const Defect& effect) const {
    const Finding& first = run_.finding(cause.clearest());
    const Finding& second = run_.finding(effect.clearest());
    const Kinds needed = kinds_in(run_.result(cause.clearest()));
    if (first.level < second.level || !kinds_in(run_.result(cause.clearest()), true).empty()) return false;
    if (entails(first.rule, second.rule))
      return std::ranges::includes(kinds_in(run_.result(effect.clearest())), needed);
    // A selection that is not taken up shows in its echo. gatord's cases heed no echo, and miss the captures instead.
    const bool in_echo = first.rule == "selection.periodic-echoed" || first.rule == "selection.echo-matches";
    if (!in_echo || second.rule != "capture.every-uid-arrives" || !only_with_gatord(effect)) return false;
    const Odds plain = odds(first, needed);
    return 4 * plain.struck >= plain.spared && std::ranges::includes(kinds_in(run_.result(effect.clearest())), needed);
  }

  struct Odds {
    std::size_t struck = 0;
    std::size_t spared = 0;  // ran to their end free of it
  };

  // How the symptom of `finding` fell on the cases that had all of `kinds` and none of `without`.
  Odds odds(const Finding& finding, const Kinds& kinds, const Kinds& without = {}) const {
    const std::set<std::size_t>& shown = shown_.at(symptom_of(finding));
    Odds odds;
    for (std::size_t index = 0; index < run_.cases.size(); ++index) {
      const Kinds had = kinds_in(run_.cases[index]);
      if (!std::ranges::includes(had, kinds) ||
          std::ranges::any_of(without, [&](auto one) { return had.contains(one); }))
        continue;
      if (shown.contains(index)) {
        ++odds.struck;
      } else if (run_.cases[index].outcome.verdict == Verdict::pass &&
                 (run_.cases[index].profile != gatord || finding.rule->hurts_with_gatord())) {
        ++odds.spared;
      }
    }
    return odds;
  }

  // Whether `other` is `plain` again, with more going on around it.
  bool explains(Sighting plain, Sighting other) const {
    const Finding& finding = run_.finding(plain);
    if (symptom_of(finding) != symptom_of(run_.finding(other))) return false;
    // A malformed packet is its own cause, whatever brought it on.
    const bool has_many_causes = is_vague(finding) || finding.rule->loss == rules::Loss::excuses;
    if (!has_many_causes || is_softened(run_.finding(other))) return true;
    const Kinds needed = kinds_in(run_.result(plain), true);
    const Kinds had = kinds_in(run_.result(other), true);
    if (!std::ranges::includes(had, needed)) return false;
    // The program has given the same reason, so what else was going on is chance.
    if (finding.ending && !needed.empty() && gives_a_reason(finding)) return true;
    const Kinds all_needed = kinds_in(run_.result(plain));
    const bool has_all = std::ranges::includes(kinds_in(run_.result(other)), all_needed);
    const Odds alone = odds(finding, all_needed);
    if (has_all && alone.struck > 2 * alone.spared) return true;
    if (is_vague(finding)) {
      const Circumstance* trigger = trigger_in(run_.result(other));
      return needed.empty() ? has_all && had.empty() : needed.contains(trigger->kind);
    }
    // Most cases like `plain` were spared, so it needs something that we do not note. In doubt, the two stay apart.
    const bool rare = needed.empty() && 4 * alone.struck < alone.spared;
    if (rare && (!has_all || gist_of(finding.message) != gist_of(run_.finding(other).message))) return false;
    // What is new in `other` is a cause of its own if no case has survived it.
    return !needs_unusual(other) || std::ranges::all_of(had, [&](auto kind) {
      return needed.contains(kind) || odds(finding, {kind}).spared != 0;
    });
  }

  // Whether a case that had only its ordinary circumstances was spared, so that the unusual ones are to blame.
  bool needs_unusual(Sighting one) const {
    const Kinds unusual = kinds_in(run_.result(one), true);
    return !unusual.empty() && odds(run_.finding(one), kinds_in(run_.result(one), false), unusual).spared != 0;
  }

  // A reader that is out of step may also hang up on what it takes for nonsense.
  const Circumstance* garbling_in(Sighting one) const {
    const Finding& finding = run_.finding(one);
    const Circumstance* trigger = trigger_in(run_.result(one));
    const bool misread =
        finding.rule->level == rules::Level::must && (!is_vague(finding) || finding.rule == "survival.connection-kept");
    return misread && trigger != nullptr && !trigger->garbled.empty() && needs_unusual(one) ? trigger : nullptr;
  }

  bool garbled_alike(Sighting plain, Sighting other) const {
    const Circumstance* garbling = garbling_in(plain);
    if (garbling != nullptr && garbling_in(other) != nullptr)
      return kinds_in(run_.result(other)).contains(garbling->kind);
    // A writer that tears a packet breaks whichever rule the stray bytes happen to meet.
    const auto is_torn = [&](Sighting one) {
      const Finding& finding = run_.finding(one);
      return finding.place && finding.rule->loss != rules::Loss::excuses && needs_unusual(one);
    };
    return is_torn(plain) && is_torn(other) &&
           (loses_framing(run_.finding(plain)) || loses_framing(run_.finding(other))) &&
           trigger_in(run_.result(plain))->kind == trigger_in(run_.result(other))->kind;
  }

  // The rule's basis speaks of gatord, but this defect takes something that gatord does not do.
  bool spares_gatord(const Defect& defect) const {
    const auto in_gatord_case = [&](Sighting one) { return run_.result(one).profile == gatord; };
    return run_.count(Verdict::pass, gatord) != 0 && std::ranges::none_of(defect.sightings, in_gatord_case) &&
           needs_unusual(defect.clearest()) && run_.finding(defect.clearest()).rule->harmed == rules::Harmed::gatord;
  }

  std::string title(const Defect& defect) const {
    const Sighting clearest = defect.clearest();
    const Finding& finding = run_.finding(clearest);
    const Circumstance* trigger = trigger_in(run_.result(clearest));
    const auto has_trigger = [&](Sighting one) { return kinds_in(run_.result(one)).contains(trigger->kind); };
    if (trigger == nullptr || !std::ranges::all_of(defect.sightings, has_trigger)) return title_of(finding, "");
    if (garbling_in(clearest) != nullptr && defect.sightings.size() > 1) return trigger->garbled;
    if (!is_vague(finding) && !needs_unusual(clearest)) return title_of(finding, "");
    const bool shared = std::ranges::all_of(
        defect.sightings, [&](Sighting one) { return std::ranges::count(run_.result(one).circumstances, *trigger); });
    return title_of(finding, shared && !trigger->detail.empty() ? trigger->detail : trigger->kind);
  }

  const Run& run_;
  std::map<std::string, std::set<std::size_t>> shown_;  // the cases that have each symptom
  std::vector<Defect> defects_;
};

}  // namespace

std::vector<Defect> find_defects(const Run& run) {
  std::vector<Defect> defects = Grouping(run).defects();
  sort_gravest_first(defects, run);
  return defects;
}

void sort_gravest_first(std::vector<Defect>& defects, const Run& run) {
  std::ranges::stable_sort(defects, {}, [&](const Defect& defect) {
    const Finding& finding = run.finding(defect.clearest());
    return std::tuple(finding.level != rules::Level::must, run.is_known(defect),
                      -std::to_underlying(run.harmed_by(defect)), -std::ssize(run.cases_of(defect)));
  });
}

std::string title_of(const Finding& finding, std::string_view when) {
  std::string title(finding.rule->title);
  if (finding.ending && !finding.ending->signal.empty()) title += fmt::format(" ({})", finding.ending->signal);
  return when.empty() ? title : fmt::format("{} when {}", title, when);
}

bool is_vague(const Finding& finding) {
  static constexpr rules::RuleId of_service[] = {"host.listens", "host.acks", "host.reads", "host.connection-kept"};
  return finding.rule->id.starts_with("survival.") || std::ranges::count(of_service, finding.rule) != 0;
}

std::string symptom_of(const Finding& finding) {
  std::string symptom(first_of_kin(finding.rule));
  if (!finding.ending) return symptom;
  return fmt::format("{} {} {}", symptom, describe(*finding.ending),
                     gives_a_reason(finding) ? gist_of(reason_for_ending(finding)) : "");
}

std::size_t origin_of(std::span<const Finding> findings, std::size_t index) {
  const Finding& finding = findings[index];
  // What loss may explain is no news beside a failure of the same conversation.
  const auto must = std::ranges::find(findings, rules::Level::must, &Finding::level);
  if (is_softened(finding) && finding.rule->loss == rules::Loss::excuses && must != findings.end())
    return origin_of(findings, static_cast<std::size_t>(must - findings.begin()));
  const auto lost = std::ranges::find_if(findings, loses_framing);
  const auto lost_index = static_cast<std::size_t>(lost - findings.begin());
  if (lost == findings.end() || finding.ending) return index;
  // The packet before a wrong header has most likely swallowed the start of another.
  const bool swallowed = finding.place && lost->place && finding.place->packet + 1 == lost->place->packet;
  return index > lost_index || (swallowed && finding.level == rules::Level::must) ? lost_index : index;
}

std::string last_words(const Finding& finding) {
  std::string line;
  for (std::string& next : base::printable_lines(finding.ending ? finding.ending->output : "")) {
    // A sanitizer goes on after its summary, with the same words for every fault.
    if (!line.starts_with("SUMMARY: ") && !gist_of(next).empty()) line = std::move(next);
  }
  return line;
}

std::string gist_of(std::string_view text) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0; };
  std::string words;
  for (auto start = text.begin(); start != text.end();) {
    const auto end = std::find_if_not(start, text.end(), in_word);
    if (std::none_of(start, end, [](unsigned char c) { return std::isdigit(c) != 0; })) words.append(start, end);
    start = std::find_if(end, text.end(), in_word);
  }
  return words;
}

}  // namespace pipespec::report
