#include "bench/cost.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "base/text.h"
#include "bench/cost_meter.h"
#include "live/quiet_host.h"

namespace pipespec::bench {
namespace {

using namespace std::chrono_literals;
using enum CostFigure::State;

// Each start lays out memory anew, which moves a cost. Taking turns also spreads each figure over the whole run.
constexpr std::size_t most_copies = 3;
// A client that sends in batches pays for a capture some 100 ms after it was made. A spell has to hold several batches.
constexpr Duration shortest_spell = 300ms;
constexpr std::size_t answers_in_a_repetition = 5;
// At this a run already takes minutes.
constexpr Duration longest_period = 1s;
// How much one program's figures differ from run to run. An answer's time is mostly that of waking a CPU.
constexpr double drift_of_cpu_time = 0.05;
constexpr double drift_of_answers = 1;
constexpr double drift_of_period = 0.25;

// gatord needs no echo, so a client that sends none is measured too.
constexpr std::string_view lenient = "profile gatord\n";

// Why the script did not run to its end. Empty if it did.
std::string what_went_wrong(const live::AttemptResult& result, const live::LiveOptions& options, bool broken) {
  if (!result.connected || !result.second_process.empty()) return live::explain(result, options, true);
  if (result.ending) {
    return fmt::format("the program {} after {}; it must keep working until it is stopped", describe(*result.ending),
                       base::duration_text(result.talked));
  }
  const std::string& reason = result.outcome.reason;
  if (!reason.empty()) return reason.substr(reason.starts_with("line ") ? reason.find(": ") + 2 : 0);
  if (!broken) return {};
  for (const rules::Finding& finding : result.outcome.findings | std::views::reverse) {
    if (finding.level == rules::Level::must)
      return fmt::format("{} ({}); pipespec certify tells more", finding.message, finding.rule->id);
  }
  return "the conversation broke off; pipespec certify tells more";
}

class CostRun {
 public:
  CostRun(live::Attempts& attempts, const CostOptions& options) : attempts_(attempts), options_(options) {}

  Costs measure() {
    std::vector<Job> jobs = all_jobs();
    std::erase_if(jobs, [&](const Job& job) { return fnmatch(options_.filter.c_str(), job.figure.name.c_str(), 0); });
    if (jobs.empty()) throw std::runtime_error("no figure matches " + options_.filter);
    meet_client();
    const std::size_t copies = std::min(most_copies, options_.repetitions / least_repetitions);
    for (std::size_t copy = 0; copy < copies; ++copy) {
      for (Job& job : jobs) {
        if (job.figure.state == measured) job.measure(job.figure, (options_.repetitions + copy) / copies);
      }
    }
    Costs costs{attempts_.options().command};
    for (Job& job : jobs) {
      if (job.figure.state == measured) vet(job.figure);
      costs.figures.push_back(std::move(job.figure));
    }
    return costs;
  }

 private:
  struct Job {
    CostFigure figure;
    std::function<void(CostFigure&, std::size_t)> measure;  // adds that many repetitions, on one copy
  };

  std::vector<Job> all_jobs() {
    using wire::PacketType;
    return {
        {{fmt::format("cost/capture/{}us", options_.period / 1us), "CPU time for each capture", drift_of_cpu_time},
         std::bind_front(&CostRun::captures, this)},
        {{"cost/timeline-event", "CPU time for each event", drift_of_cpu_time},
         std::bind_front(&CostRun::events, this)},
        {{"cost/answer/directory/real_time", "from a request to the directory", drift_of_answers},
         std::bind_front(&CostRun::answers, this, PacketType::directory)},
        {{"cost/answer/selection/real_time", "from a selection to its echo", drift_of_answers},
         std::bind_front(&CostRun::answers, this, PacketType::periodic_selection)},
        {{"cost/shortest-period/real_time", "between captures, at its fastest", drift_of_period},
         std::bind_front(&CostRun::shortest_period, this)},
    };
  }

  // What it saw; or nothing, with the figure given up.
  std::optional<CostMeter::Seen> converse(CostFigure& figure, const std::string& script) {
    CostMeter meter(spell_length_, yardstick_);
    const live::AttemptResult result = attempts_.make(script::parse_script(script).value(), meter.attempt_options());
    if (attempts_.cancelled()) throw std::runtime_error("interrupted");
    if (!result.connected && !met_) throw std::runtime_error(live::explain(result, attempts_.options(), false));
    if (!std::exchange(met_, true)) metadata_ = result.outcome.client;
    std::string trouble = what_went_wrong(result, attempts_.options(), meter.seen().broke_off);
    if (trouble.empty()) return meter.seen();
    const bool skipped = result.outcome.verdict == conversation::Verdict::skip;
    figure.give_up(skipped ? lacking : unsure, std::move(trouble));
    return std::nullopt;
  }

  // Learns what the client lists, and the period that it makes of ours. Any trouble will show again in a figure.
  void meet_client() {
    CostFigure none;
    const auto seen = converse(none, fmt::format("{}require periodic\n{}barrier\n", lenient, select(options_.period)));
    const bool selected = seen && !seen->selections.empty();
    period_ = selected ? seen->selections.front().echoed.value_or(options_.period) : options_.period;
  }

  static std::string select(Duration period) { return fmt::format("set {} all\n", period / 1us); }

  // A timeline may be on from the ack.
  std::string timeline_off() const {
    return metadata_ && metadata_->lists(wire::PacketType::deactivate_timeline) ? "disable\n" : "";
  }

  // A quiet spell, and then `count` times an active and a quiet one.
  std::string spells(std::string_view start, std::string_view stop, std::size_t count) const {
    const std::string spell =
        fmt::format("barrier\nsleep {}\nsleep {}\n", CostMeter::settling / 1us, spell_length_ / 1us);
    return fmt::format("{0}repeat {1}\n{2}{0}{3}{0}end\n", spell, count, start, stop);
  }

  void captures(CostFigure& figure, std::size_t count) {
    if (period_ > longest_period)
      return figure.give_up(unsure, fmt::format("its period of {} is too long", base::duration_text(period_)));
    constexpr int captures_in_a_spell = 4;
    spell_length_ = std::max(shortest_spell, captures_in_a_spell * period_);
    // Captures are the figure that most runs are for, so they get twice the repetitions, unless their spells are long.
    const std::size_t rounds = spell_length_ == shortest_spell ? 2 * count : count;
    const auto seen = converse(figure, fmt::format("{}require periodic\n{}{}", lenient, timeline_off(),
                                                   spells(select(options_.period), "stop\n", rounds)));
    if (!seen) return;
    if (period_ != options_.period) figure.note = "at a period of " + base::duration_text(period_);
    add_costs(figure, seen->spells, seen->captures, "captures");
  }

  void events(CostFigure& figure, std::size_t count) {
    spell_length_ = shortest_spell;
    const auto seen = converse(figure, fmt::format("{}require timeline\nenable\nexpect work\ndisable\n{}", lenient,
                                                   spells("enable\n", "disable\n", count)));
    if (seen) add_costs(figure, seen->spells, seen->events, "events");
  }

  // The pauses differ, so that they keep step with nothing. The best of a few is one that waited for no CPU.
  void answers(wire::PacketType answer, CostFigure& figure, std::size_t count) {
    const bool echo = answer == wire::PacketType::periodic_selection;
    const std::string ask = echo ? select(options_.period) + "expect echo\nstop\nexpect echo\n" : "barrier\n";
    std::string script =
        fmt::format("{}{}repeat within 5s {}\n", echo ? "require periodic\n" : lenient, timeline_off(), count);
    for (std::size_t index = 0; index < answers_in_a_repetition; ++index)
      script += fmt::format("sleep {}ms\n{}", 1 + (2 * index), ask);
    auto seen = converse(figure, script + "end\n");
    if (!seen) return;
    for (std::span times = seen->answers[answer]; times.size() >= answers_in_a_repetition;
         times = times.subspan(answers_in_a_repetition)) {
      const Duration best = std::ranges::min(times.first(answers_in_a_repetition));
      figure.repetitions.push_back({static_cast<double>(best.count())});
    }
  }

  // Most clients raise a period that is too short for them. For one that refuses it, there are longer ones.
  void shortest_period(CostFigure& figure, std::size_t count) {
    for (; !periods_to_ask_.empty(); periods_to_ask_.pop_back()) {
      const auto seen = converse(
          figure, fmt::format("{}require periodic\n{}repeat within 5s {}\n{}barrier\nsleep 50ms\nexpect captures 3\n"
                              "stop\nbarrier\nend\n",
                              lenient, timeline_off(), count, select(periods_to_ask_.back())));
      if (!seen) return;
      const std::size_t before = figure.repetitions.size();
      for (const CostMeter::Selection& selection : seen->selections) add_interval(figure, selection, seen->captures);
      if (figure.repetitions.size() > before) return;
    }
    figure.give_up(unsure, "no captures came");
  }

  // The mean, so that a client gains nothing by bursts. A selection's first capture may come at once, and is left out.
  static void add_interval(CostFigure& figure, const CostMeter::Selection& selection,
                           std::span<const Stamped> captures) {
    if (selection.end < selection.first + 3) return;
    const std::size_t intervals = selection.end - selection.first - 2;
    const Duration span = captures[selection.end - 1].stamp - captures[selection.first + 1].stamp;
    figure.repetitions.push_back({static_cast<double>(span.count()) / static_cast<double>(intervals), intervals});
    figure.note = fmt::format("asked for {}, it echoes {}", base::duration_text(selection.asked),
                              selection.echoed ? base::duration_text(*selection.echoed) : "nothing");
  }

  live::Attempts& attempts_;
  const CostOptions& options_;
  Yardstick yardstick_{options_.period};
  bool met_ = false;
  std::optional<wire::Metadata> metadata_;
  Duration period_{};
  Duration spell_length_ = shortest_spell;
  std::vector<Duration> periods_to_ask_{1s, 100ms, 10ms, 1ms, 100us, 1us};
};

}  // namespace

int Costs::exit_status() const {
  const auto has = [&](CostFigure::State state) { return std::ranges::count(figures, state, &CostFigure::state) != 0; };
  return has(measured) && !has(unsure) ? 0 : 2;
}

Costs measure_costs(live::Attempts& attempts, const CostOptions& options) {
  return CostRun(attempts, options).measure();
}

}  // namespace pipespec::bench
