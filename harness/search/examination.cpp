#include "search/examination.h"

#include <future>

#include "base/clock.h"

namespace pipespec::search {
namespace {

// A flaky failure would take a long time to shrink as far as it goes, and other failures are waiting.
constexpr std::size_t most_edits_tried = 300;
constexpr std::size_t most_flaky_edits_tried = 45;

class Examination {
 public:
  Examination(const rules::Finding& finding, Lines lines, const ExaminationTools& tools)
      : tools_(tools), rule_(finding.rule), cause_{.finding = finding, .lines = std::move(lines)} {}

  std::optional<Cause> run() {
    // The watch is not up for shrinking: without one, a script would fail only by luck.
    cause_.lines.pop_back();
    watch(short_watch(tools_.settings));
    measure(3, tools_.stop_shrinking);
    // A race that nearly always kills shrinks much sooner.
    if (cause_.flaky() && is_fatal(rule())) harden(tools_.stop_shrinking);
    if (cause_.flaky() && (is_fatal(rule()) || cause_.failures == 0)) {
      watch(std::string(full_watch));
      measure(3, tools_.stop_shrinking);
    }
    if (cause_.flaky() && (is_fatal(rule()) || cause_.failures == 0)) measure(9, tools_.stop_shrinking);
    describe();
    if (cause_.failures * 3 < cause_.runs * 2 && !expect_passes()) return std::nullopt;
    if (!shrink_and_measure()) return std::nullopt;
    // Luck made it look certain, so edits were given up too soon.
    if (!flaky_ && cause_.failures * 3 < cause_.runs * 2 && (!expect_passes() || !shrink_and_measure()))
      return std::nullopt;
    // The trigger stays the smaller one, which is the one to steer away from.
    if (cause_.flaky() && is_fatal(rule())) harden(tools_.stop);
    cause_.lines.emplace_back(full_watch);
    return std::move(cause_);
  }

 private:
  struct Result {
    std::optional<rules::Finding> finding;
    bool judged = true;  // false if it was stopped first
    bool timed_out = false;
  };

  rules::RuleId rule() const { return rule_; }

  void watch(std::string line) {
    if (std::exchange(watch_, std::move(line)) != watch_) cause_.runs = cause_.failures = 0;
  }

  std::optional<script::Script> parse(const Lines& lines) const {
    auto script = script::parse_script(join_lines(lines) + watch_);
    return script ? std::optional(std::move(*script)) : std::nullopt;
  }

  std::optional<std::vector<Act>> acts(const Lines& lines) const {
    const auto script = parse(lines);
    auto found = script ? acts_of(*script, tools_.client) : std::unexpected(0);
    return found ? std::optional(std::move(*found)) : std::nullopt;
  }

  bool worth_trying(const Lines& lines) const {
    const auto found = acts(lines);
    return found && !tools_.known_to_kill(*found);
  }

  // In a hurry, an answer that is a little late counts as missing.
  Result converse(const Lines& lines, const std::function<bool()>& stopped, bool hurry = false) const {
    if (stopped()) return {.judged = false};
    const auto is_it = [&](const rules::Finding& one) {
      return alike(one.rule, rule()) && one.level == one.rule->level;
    };
    const auto on_turn = [&](host::Session& session) {
      const Time deadline = session.checker().deadline();
      const bool late = hurry && deadline - base::now() < tools_.settings.patience() - tools_.settings.grace();
      if (late) session.on({conversation::EventKind::deadline, deadline});
      if (late || stopped() || std::ranges::any_of(session.checker().findings(), is_it)) session.stop("stopped");
    };
    bool timed_out = false;
    const auto on_event = [&](const conversation::Event& event) {
      timed_out |= event.kind == conversation::EventKind::deadline;
    };
    rules::Outcome outcome = tools_.converse(*parse(lines), {on_event, on_turn});
    const auto found = std::ranges::find_if(outcome.findings, is_it);
    if (found != outcome.findings.end()) return {.finding = std::move(*found), .timed_out = timed_out};
    return {.judged = !stopped()};
  }

  std::vector<Result> converse_all(std::span<const Lines> scripts, const std::stop_token& stop) const {
    std::vector<Result> results;
    while (results.size() < scripts.size()) {
      std::vector<std::future<Result>> batch;
      for (std::size_t at = results.size(); at < scripts.size() && batch.size() < tools_.width; ++at)
        batch.push_back(std::async(std::launch::async,
                                   [&, at] { return converse(scripts[at], [&] { return stop.stop_requested(); }); }));
      for (auto& future : batch) results.push_back(future.get());
    }
    return results;
  }

  void measure(unsigned runs, const std::stop_token& stop) {
    const std::vector<Lines> copies(runs - std::min(runs, cause_.runs), cause_.lines);
    for (Result& result : converse_all(copies, stop)) {
      cause_.runs += result.judged ? 1 : 0;
      cause_.failures += result.finding ? 1 : 0;
      timed_out_ |= result.timed_out;
      if (result.finding) keep(std::move(*result.finding));
    }
  }

  // Where a program only sometimes says why it died, the report should have it.
  void keep(rules::Finding finding) {
    if (!is_fatal(rule()) || !last_words(finding).empty()) cause_.finding = std::move(finding);
  }

  // An edit must fail twice, or shrinking would end at a script that only just fails. A failure that is slow or rare
  // is taken at once.
  std::optional<rules::Finding> still_fails(const Lines& lines, const std::function<bool()>& stopped) const {
    bool failed = flaky_;
    for (unsigned passes = 0; passes < passes_allowed_;) {
      const Time start = base::now();
      Result result = converse(lines, stopped, hurry_);
      if (!result.finding)
        ++passes;
      else if (std::exchange(failed, true) || base::now() - start > tools_.settings.patience() / 2)
        return result.finding;
    }
    return std::nullopt;
  }

  // Tries the edits side by side, and takes the first in their order that still fails.
  bool take_first(std::span<const Lines> edits) {
    if (overtaken()) return false;
    std::atomic<bool> decided = false;
    const std::function stopped = [&] { return decided || tools_.stop_shrinking.stop_requested(); };
    std::vector<std::future<std::optional<rules::Finding>>> batch;
    for (const Lines& lines : edits)
      batch.push_back(std::async(std::launch::async, [&] { return still_fails(lines, stopped); }));
    for (std::size_t at = 0; at < edits.size(); ++at) {
      tried_.insert(edits[at]);
      auto finding = batch[at].get();
      if (!finding) continue;
      decided = true;
      batch.clear();
      cause_ = {.finding = std::move(*finding), .lines = edits[at]};
      return true;
    }
    return false;
  }

  bool take_any(std::vector<Lines> edits) {
    std::vector<Lines> batch;
    for (Lines& lines : edits) {
      if (tried_.size() >= (flaky_ ? most_flaky_edits_tried : most_edits_tried) ||
          tools_.stop_shrinking.stop_requested())
        return false;
      if (tried_.contains(lines) || std::ranges::find(batch, lines) != batch.end() || !worth_trying(lines)) continue;
      batch.push_back(std::move(lines));
      if (batch.size() == tools_.width && take_first(std::exchange(batch, {}))) return true;
    }
    return take_first(batch);
  }

  // For a flaky failure. False if it has been reported.
  bool expect_passes() {
    flaky_ = true;
    passes_allowed_ = std::clamp(2 * cause_.runs / std::max(cause_.failures, 1U), 3U, 8U);
    tried_.clear();
    return !tools_.reported(cause_);
  }

  bool shrink_and_measure(bool may_hurry = true) {
    const Cause unshrunk = cause_;
    hurry_ = may_hurry && timed_out_ && !is_fatal(rule());
    if (cause_.failures != 0) shrink();
    if (overtaken()) return false;
    cause_.shrunk = cause_.shrunk || !tools_.stop_shrinking.stop_requested();
    describe();
    if (!flaky_ && is_fatal(rule())) generalise();
    watch(std::string(full_watch));
    measure(3, tools_.stop);
    if (hurry_ && cause_.failures == 0 && cause_.lines != unshrunk.lines) {
      // The client was only slow, or there was no time to tell.
      cause_ = unshrunk;
      tried_.clear();
      return tools_.stop.stop_requested() || shrink_and_measure(false);
    }
    if (is_fatal(rule()) || cause_.flaky()) measure(9, tools_.stop);
    return true;
  }

  // Another examination may get to the same cause first.
  bool overtaken() const { return is_fatal(rule()) && !worth_trying(cause_.lines); }

  void shrink() {
    for (Lines before{"none"}; std::exchange(before, cause_.lines) != cause_.lines;) {
      while (take_any(shorter_scripts(cause_.lines))) {
      }
      while (take_any(plainer_scripts(cause_.lines))) {
      }
    }
  }

  void describe() {
    cause_.acts = acts(cause_.lines).value_or(std::vector<Act>());
    cause_.trigger = Trigger(cause_.acts, tools_.client);
  }

  // A client that dies of a split request may die of any split packet. Each kind is tried, so none is assumed.
  void generalise() {
    std::vector<Act> general = cause_.acts;
    const bool one_plain_act = general.size() == 1 && std::ranges::max(general.front().measures) == 0;
    std::size_t lines_left = one_plain_act ? 0 : 3;
    for (std::size_t index = cause_.lines.size(); index-- != 0 && lines_left != 0;) {
      std::vector<Lines> edits = retyped_scripts(cause_.lines, index);
      std::erase_if(edits, [&](const Lines& lines) { return !worth_trying(lines); });
      lines_left -= edits.empty() ? 0 : 1;
      const std::vector<Result> results = converse_all(edits, tools_.stop_shrinking);
      for (std::size_t at = 0; at < edits.size(); ++at) {
        if (!results[at].finding || last_words(*results[at].finding) != last_words(cause_.finding)) continue;
        const std::vector<Act> retyped = *acts(edits[at]);
        for (std::size_t act = 0; act < std::min(general.size(), retyped.size()); ++act) {
          if (general[act].is_packet()) general[act].kinds |= retyped[act].kinds;
        }
      }
    }
    // One other kind that kills is more likely a cause of its own. Nearly all of them is all of them.
    for (std::size_t at = 0; at < general.size(); ++at) {
      if (general[at].kinds.count() <= 2) general[at].kinds = cause_.acts[at].kinds;
      if (general[at].kinds.count() >= 7) general[at].kinds = Act::any_packet;
    }
    cause_.trigger = Trigger(std::move(general), tools_.client);
  }

  void harden(const std::stop_token& stop) {
    const Cause before = cause_;
    cause_.lines = harder_script(before.lines);
    if (cause_.lines == before.lines) return;
    cause_.runs = cause_.failures = 0;
    if (parse(cause_.lines)) measure(before.runs, stop);
    if (cause_.failures <= before.failures) cause_ = before;
  }

  const ExaminationTools& tools_;
  const rules::RuleId rule_;
  Cause cause_;
  std::string watch_;
  std::set<Lines> tried_;
  bool flaky_ = false;
  bool timed_out_ = false;  // it takes the whole patience to fail, which would make shrinking slow
  bool hurry_ = false;
  unsigned passes_allowed_ = 1;  // before an edit is given up
};

}  // namespace

std::optional<Cause> examine(const rules::Finding& finding, Lines lines, const ExaminationTools& tools) {
  return Examination(finding, std::move(lines), tools).run();
}

}  // namespace pipespec::search
