#include "search/examination.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <set>

#include "base/clock.h"
#include "report/defects.h"

namespace pipespec::search {
namespace {

using script::Commands;

// A first look, and the runs that tell a race which fails two times in three from a certainty, 39 times in 40.
constexpr unsigned few_runs = 3;
constexpr unsigned many_runs = 9;
// A race would take very long to shrink as far as it goes, and other failures are waiting.
constexpr std::size_t most_runs_to_shrink = 400;

// When an edit counts as still failing: it must fail so often before it has passed so often.
struct Standard {
  unsigned failures;
  unsigned passes;
};
constexpr Standard for_a_certainty{2,
                                   1};  // once could be luck, and shrinking would end at a script that only just fails
constexpr Standard for_a_race{1, 4};
constexpr Duration too_slow_to_run_twice = std::chrono::seconds(2);

class Examination {
 public:
  Examination(const rules::Finding& finding, const Edits& scripts, const Laboratory& laboratory)
      : lab_(laboratory), scripts_(scripts), seen_{finding, scripts.back()} {}

  std::optional<Cause> run() {
    // Haste can hide a fault that is slow to show, and fake one in a program that is only slow. Then start again.
    const bool repeats = attempt(lab_.haste) || (lab_.haste != 1 && attempt(1));
    if (is_known_ || overtaken()) return std::nullopt;
    if (!repeats) cause_ = {.finding = seen_.finding, .commands = seen_.commands, .runs = cause_.runs};
    Acts acts = acts_of(cause_.commands);
    if (cause_.certain() && harms_program(cause_.finding)) forget_kinds_that_do_not_matter(acts);
    cause_.trigger = Trigger(std::move(acts));
    return cause_;
  }

 private:
  using Stopped = std::function<bool()>;
  using Trial = std::function<std::optional<rules::Finding>(const Commands&, const Stopped&)>;

  // False if the failure does not repeat.
  bool attempt(double haste) {
    haste_ = haste;
    cause_ = seen_;
    runs_ = 0;
    tried_.clear();
    standard_ = for_a_certainty;
    if (take_first(scripts_)) {
      shrink();
      if (overtaken()) return true;
      if (!confirm()) return false;
      if (!cause_.flaky()) return true;
    } else if (!lab_.stop_shrinking.stop_requested()) {
      // Only a death is worth hunting for in haste: it cannot be a false alarm.
      if (haste == 1 || seen_.finding.ending) measure(many_runs, haste, lab_.stop_shrinking);
      if (cause_.failures == 0) return false;
    }
    is_known_ = lab_.known.explain_flaky(cause_.finding);
    if (is_known_) return true;
    standard_ = for_a_race;
    tried_.clear();
    shrink();
    return confirm();
  }

  // Null if the commands are no valid script.
  std::optional<script::Script> script_of(const Commands& commands) const {
    auto script = script::parse_script(text_of(lab_.side.script_of(commands)));
    return script ? std::optional(std::move(*script)) : std::nullopt;
  }

  Acts acts_of(const Commands& commands) const { return lab_.side.acts_of(commands).value_or(Acts()); }

  // Another examination may get to the same cause first.
  bool overtaken() const { return lab_.known.explain(cause_.finding, acts_of(cause_.commands)); }

  // Shrinking must not slide into a cause that is known.
  bool worth_trying(const Commands& commands) const {
    const auto acts = script_of(commands) ? lab_.side.acts_of(commands) : std::unexpected(0);
    return acts && !lab_.known.to_avoid(*acts, true);
  }

  // A program may die by another signal each time, so any death will do.
  bool is_it(const rules::Finding& found) const {
    return found.level == found.rule->level &&
           (found.rule == seen_.finding.rule || report::symptom_of(found) == symptom_);
  }

  std::optional<rules::Finding> fails(const Commands& commands, double haste, const Stopped& stopped) {
    if (stopped()) return std::nullopt;
    ++runs_;
    const auto wanted = std::bind_front(&Examination::is_it, this);
    const auto enough = [&](auto findings) { return stopped() || std::ranges::any_of(findings, wanted); };
    script::Script script = script_of(commands).value();
    script.haste = haste;
    rules::Outcome outcome = lab_.converse(script, vet_next_.exchange(false) ? Terms{} : Terms{.enough = enough});
    const auto found = std::ranges::find_if(outcome.findings, wanted);
    return found != outcome.findings.end() ? std::optional(std::move(*found)) : std::nullopt;
  }

  // Runs the trials side by side, and hands over their results in order, for as long as `next` wants more.
  void run_trials(const Edits& scripts, const std::stop_token& stop, const Trial& trial, auto next) const {
    std::atomic<bool> decided = false;
    const Stopped stopped = [&] { return decided || stop.stop_requested(); };
    std::vector<std::future<std::optional<rules::Finding>>> results;
    for (std::size_t at = 0; at < scripts.size() && !stopped(); ++at) {
      while (results.size() < std::min(scripts.size(), at + lab_.width))
        results.push_back(
            std::async(std::launch::async, trial, std::cref(scripts[results.size()]), std::cref(stopped)));
      auto finding = results[at].get();
      if (finding || !stopped()) decided = !next(scripts[at], std::move(finding));
    }
  }

  // Takes the first edit that still fails.
  bool take_first(Edits edits) {
    std::set<std::string> offered = tried_;
    std::erase_if(edits,
                  [&](const Commands& edit) { return !offered.insert(text_of(lab_.side.script_of(edit))).second; });
    const Trial trial = [&](const Commands& edit, const Stopped& stopped) -> std::optional<rules::Finding> {
      const std::string key = fmt::format("{} {} {}\n{}", seen_.finding.rule->id, haste_, standard_.passes,
                                          text_of(lab_.side.script_of(edit)));
      for (Standard left = standard_; !lab_.passed.has(key) && worth_trying(edit);) {
        const Time start = base::now();
        auto finding = fails(edit, haste_, stopped);
        if (finding && base::now() - start > too_slow_to_run_twice) return finding;
        if (finding && --left.failures == 0) return finding;
        if (stopped()) break;
        if (!finding && --left.passes == 0) lab_.passed.add(key);
      }
      return std::nullopt;
    };
    bool taken = false;
    run_trials(edits, lab_.stop_shrinking, trial, [&](const Commands& edit, std::optional<rules::Finding> finding) {
      tried_.insert(text_of(lab_.side.script_of(edit)));
      taken = finding.has_value();
      if (taken) cause_ = {std::move(*finding), edit};
      return !taken && runs_ < most_runs_to_shrink && !overtaken();
    });
    return taken;
  }

  void shrink() {
    tried_.insert(text_of(lab_.side.script_of(cause_.commands)));
    for (bool taken = true; taken && runs_ < most_runs_to_shrink && !overtaken();) {
      Edits edits = shorter_scripts(cause_.commands);
      std::ranges::move(plainer_scripts(cause_.commands, lab_.side), std::back_inserter(edits));
      // What is unusual in a script is the likeliest cause, so the edits that keep some of it go first.
      std::ranges::stable_partition(edits, [&](const Commands& edit) {
        return edit.empty() || (script_of(edit) && !Trigger(acts_of(edit)).theme().empty());
      });
      taken = take_first(std::move(edits));
    }
    cause_.shrunk = !lab_.stop_shrinking.stop_requested();
  }

  void measure(unsigned runs, double haste, const std::stop_token& stop) {
    const Trial trial = [&](const Commands& same, const Stopped& stopped) { return fails(same, haste, stopped); };
    run_trials(Edits(runs, cause_.commands), stop, trial, [&](const Commands&, std::optional<rules::Finding> finding) {
      ++cause_.runs;
      cause_.failures += finding ? 1 : 0;
      // Where a program only sometimes says why it died, the report should have it.
      if (finding && report::last_words(cause_.finding).empty()) cause_.finding = std::move(*finding);
      return true;
    });
  }

  // False if it passes every time.
  bool confirm() {
    cause_.runs = cause_.failures = 0;
    // Shrinking has shown that an unusual trigger is needed, with the other copies running. Of any other, that is open.
    const bool is_race = standard_.passes == for_a_race.passes;
    vet_next_ = is_race || !cause_.shrunk || Trigger(acts_of(cause_.commands)).theme().empty();
    measure(cause_.finding.ending ? many_runs : few_runs, 1, lab_.stop);
    return cause_.failures != 0 || cause_.runs == 0;
  }

  // A program that dies of a split request may die of any split packet. One other kind might be a cause of its own.
  void forget_kinds_that_do_not_matter(Acts& acts) {
    constexpr std::size_t kinds_for_any = 2;
    std::vector<std::size_t> other_kinds(acts.size());
    const Trial trial = [&](const Commands& edit, const Stopped& stopped) {
      return worth_trying(edit) ? fails(edit, haste_, stopped) : std::nullopt;
    };
    const Edits edits = scripts_with(cause_.commands, std::bind_front(&Side::other_kinds, &lab_.side));
    run_trials(edits, lab_.stop, trial, [&](const Commands& edit, const std::optional<rules::Finding>& finding) {
      const Acts retyped = finding ? acts_of(edit) : Acts();
      for (std::size_t at = 0; at < acts.size() && retyped.size() == acts.size(); ++at)
        other_kinds[at] += ((acts[at].traits ^ retyped[at].traits) & packet_kinds) != 0 ? 1 : 0;
      return true;
    });
    for (std::size_t at = 0; at < acts.size(); ++at) {
      if (other_kinds[at] >= kinds_for_any) acts[at].traits &= ~packet_kinds;
    }
  }

  const Laboratory& lab_;
  const Edits& scripts_;
  const Cause seen_;
  const std::string symptom_ = report::symptom_of(seen_.finding);
  Cause cause_ = seen_;
  bool is_known_ = false;
  double haste_ = 1;
  Standard standard_ = for_a_certainty;
  std::set<std::string> tried_;
  std::atomic<std::size_t> runs_ = 0;
  std::atomic<bool> vet_next_ = false;  // one run is left to its end, so that other copies are ruled out as its cause
};

}  // namespace

void PassedScripts::add(std::string key) {
  const std::scoped_lock lock(mutex_);
  keys_.insert(std::move(key));
}

bool PassedScripts::has(const std::string& key) const {
  const std::scoped_lock lock(mutex_);
  return keys_.contains(key);
}

std::optional<Cause> examine(const rules::Finding& finding, const Edits& scripts, const Laboratory& laboratory) {
  return Examination(finding, scripts, laboratory).run();
}

}  // namespace pipespec::search
