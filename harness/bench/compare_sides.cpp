#include <sched.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "bench/gate.h"
#include "bench/names.h"

namespace pipespec::bench {
namespace {

// The numbers of pairs at which a benchmark's interval is looked at.
constexpr std::size_t looks[] = {10, 15, 22, 33, 50, 75, 110, 160, 240, 360};
// Counts of one program differ by less than this.
constexpr double counting_error = 0.005;

bool does_same_work(const Row& row) { return row.instructions && std::abs(*row.instructions) <= counting_error; }

struct Trial {
  Row* row;
  std::vector<RunTime> base;
  std::vector<RunTime> changed;
};

std::vector<double> by_clock(const std::vector<RunTime>& runs, double RunTime::* clock) {
  std::vector<double> times(runs.size());
  std::ranges::transform(runs, times.begin(), clock);
  return times;
}

// A run that only lost the CPU for a while looks the same, so most runs must agree.
bool mostly_waits(const std::vector<RunTime>& runs) {
  const auto waiting = std::ranges::count_if(runs, [](const RunTime& run) { return waits(run.own, run.real); });
  return 2 * waiting > std::ssize(runs);
}

class Gate {
 public:
  Gate(Side& base, Side& changed, const GateOptions& options) : base_(base), changed_(changed), options_(options) {}

  void judge(std::vector<Row>& rows) {
    std::vector<Trial> trials;
    for (Row& row : rows) {
      if (row.outcome == Outcome::unsure) trials.push_back({&row});
      if (row.outcome == Outcome::added) note_if_failing(row);
    }
    measure(trials, gate_risk);

    std::vector<Row*> doubtful;
    for (const Trial& trial : trials) {
      Row& row = *trial.row;
      if (row.outcome == Outcome::slower || row.outcome == Outcome::unsure) doubtful.push_back(&row);
    }
    count_instructions(doubtful);

    std::vector<Trial> suspects;
    for (Row* row : doubtful) {
      if (row->time->estimate > options_.threshold || row->instructions > options_.threshold) suspects.push_back({row});
    }
    // The first times are dropped: among many benchmarks, some look slow by chance, and would keep that head start.
    measure(suspects, gate_risk / static_cast<double>(trials.size()));

    for (const Trial& trial : trials) {
      if (trial.row->time) settle(*trial.row);
    }
  }

 private:
  // Each round times every open trial once, so a burst of noise costs each of them a pair and none of them all.
  void measure(std::vector<Trial> open, double risk) {
    const auto deadline = std::chrono::steady_clock::now() + options_.patience;
    for (std::size_t pairs = 1; !open.empty(); ++pairs) {
      std::erase_if(open, [&](Trial& trial) { return !add_pair(trial); });
      const bool last =
          pairs == std::end(looks)[-1] || (pairs >= looks[0] && std::chrono::steady_clock::now() >= deadline);
      if (!last && !std::ranges::binary_search(looks, pairs)) continue;
      std::erase_if(open, [&](const Trial& trial) {
        Row& row = *trial.row;
        row = judged_by(&RunTime::own, trial, risk);
        if (mostly_waits(trial.changed))
          prefer_if_worse(row, judged_by(&RunTime::real, trial, risk), options_.threshold);
        return last || row.outcome != Outcome::unsure;
      });
    }
  }

  Row judged_by(double RunTime::* clock, const Trial& trial, double risk) const {
    const auto before = by_clock(trial.base, clock);
    const auto after = by_clock(trial.changed, clock);
    Row row{.name = trial.row->name,
            .base_nanoseconds = median(before),
            .new_nanoseconds = median(after),
            .time = paired_change(before, after, risk),
            .instructions = trial.row->instructions};
    row.outcome = by_time(row);
    return row;
  }

  bool add_pair(Trial& trial) {
    const std::string& name = trial.row->name;
    const int cpu = sched_getcpu();
    const Conditions conditions{may_use_several_cpus(name) || cpu < 0 ? std::nullopt : std::optional(cpu),
                                random_() % 4096};
    // The sides take turns to go first.
    const bool swap = trial.base.size() % 2 == 1;
    auto before = (swap ? changed_ : base_).time(name, conditions);
    auto after = (swap ? base_ : changed_).time(name, conditions);
    if (swap) std::swap(before, after);
    // What has run before cannot have chosen not to.
    if (!before && (trial.row->time || !trial.base.empty())) before.error().skipped = false;
    const auto failure_of = [](const auto& time) { return time ? std::nullopt : std::optional(time.error()); };
    if (note_failures(*trial.row, failure_of(before), failure_of(after))) return false;
    trial.base.push_back(*before);
    trial.changed.push_back(*after);
    return true;
  }

  void note_if_failing(Row& added) {
    const auto time = changed_.time(added.name, {});
    if (!time) added.note = "it has no time: " + time.error().why;
  }

  // The worst first, in case time runs out.
  void count_instructions(std::vector<Row*> rows) {
    const auto deadline = std::chrono::steady_clock::now() + options_.patience;
    std::ranges::sort(rows, std::greater(), [](const Row* row) { return row->time->estimate; });
    for (Row* row : rows) {
      if (is_contended(row->name)) continue;
      row->instructions = change_in_instructions(row->name);
      // Some counts vary, as when a benchmark spins or its data grows. One that would blame must come again.
      if (row->instructions > options_.threshold)
        row->instructions = std::min(row->instructions, change_in_instructions(row->name));
      if (std::chrono::steady_clock::now() >= deadline) break;
    }
  }

  std::optional<double> change_in_instructions(const std::string& name) {
    const auto before = base_.instructions(name);
    const auto after = before ? changed_.instructions(name) : std::nullopt;
    return after.transform([&](double count) { return (count / *before) - 1; });
  }

  // What the times say. More is asked of them where the instructions are known to be the same.
  Outcome by_time(const Row& row) const {
    const Change& time = *row.time;
    const double threshold = options_.threshold;
    if (is_contended(row.name)) return contended_outcome_of(time, threshold);
    const Outcome plain = outcome_of(time, threshold);
    if (!does_same_work(row)) return plain;
    if (time.estimate > threshold + placement_allowance)
      return time.low > threshold + (placement_allowance / 2) ? Outcome::slower : Outcome::unsure;
    if (time.high > threshold + placement_allowance) return Outcome::unsure;
    return time.estimate > threshold ? Outcome::moved : plain;
  }

  // Instructions decide where the times are not clear.
  void settle(Row& row) const {
    if (row.outcome == Outcome::same && row.instructions > options_.threshold + unseen_allowance) {
      row.outcome = Outcome::unsure;
      row.note = "it takes no longer here, but runs many more instructions";
      return;
    }
    if (row.outcome != Outcome::unsure || is_contended(row.name)) return;
    const double allowed = options_.threshold + (does_same_work(row) ? placement_allowance : 0);
    if (!row.instructions) {
      row.note = "its instructions could not be counted";
    } else if (*row.instructions > options_.threshold) {
      row.outcome = Outcome::slower;
      row.note = "by its instructions";
    } else if (row.time->estimate <= allowed && row.time->high < options_.threshold + unseen_allowance) {
      row.outcome = row.time->estimate > options_.threshold ? Outcome::moved : Outcome::same;
      row.note = "by its instructions";
    }
  }

  Side& base_;
  Side& changed_;
  const GateOptions& options_;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace

Comparison compare_sides(Side& base, Side& changed, const GateOptions& options) {
  std::vector<Row> rows = match_names(base.names(), changed.names(), options);
  Gate(base, changed, options).judge(rows);
  return conclude(std::move(rows), options);
}

}  // namespace pipespec::bench
