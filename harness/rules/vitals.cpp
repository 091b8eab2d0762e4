#include "rules/vitals.h"

#include <algorithm>
#include <cmath>

namespace pipespec::rules {
namespace {

// No measure looks further back than this many samples, so memory stays bounded however long the run is.
constexpr std::size_t most_history = 4096;
// A thread that is active for this long is working, and not just starting up.
constexpr double working_seconds = 0.4;
constexpr double working_pace = 30;

// A total falls when a process ends, or an id is used again.
template <class Number>
Number gain(Number before, Number after) {
  return std::max(after - before, Number{});
}

}  // namespace

Totals rates_between(const Totals& earlier, const Totals& later) {
  Totals rates{.seconds = later.seconds - earlier.seconds};
  for (const auto field : {&Totals::main, &Totals::others, &Totals::workers, &Totals::printed, &Totals::cpu,
                           &Totals::demand, &Totals::spinning})
    rates.*field = rates.seconds > 0 ? (later.*field - earlier.*field) / rates.seconds : 0;
  return rates;
}

void Vitals::name_worker(std::int64_t thread_id) {
  if (threads_.contains(thread_id)) workers_.insert(thread_id);
}

void Vitals::add(Time time, const conversation::Sample& sample) {
  if (empty()) {
    start_ = time;
    history_.emplace_back();
    latest_ = sample;
    for (const conversation::ThreadSample& thread : sample.threads) threads_[thread.id].last = thread;
    return;
  }
  Totals totals = history_.back();
  const double interval = in_seconds(time - start_) - std::exchange(totals.seconds, in_seconds(time - start_));
  totals.printed += static_cast<double>(gain(latest_.printed, sample.printed));
  totals.cpu += in_seconds(gain(latest_.cpu, sample.cpu));
  totals.demand += in_seconds(gain(latest_.cpu, sample.cpu));
  latest_ = sample;

  std::map<std::int64_t, Thread> gone = std::exchange(threads_, {});
  workers_known_ = std::ranges::any_of(sample.threads, [&](const auto& thread) { return is_worker(thread.id); });
  for (const conversation::ThreadSample& thread : sample.threads) {
    const auto known = gone.extract(thread.id);
    const double now = totals.seconds;
    add_thread(thread, totals, interval, threads_[thread.id] = known ? known.mapped() : Thread{{}, now, now, now});
  }
  for (const auto& [id, thread] : gone) {
    workers_.erase(id);
    if (first_worker_gone_ < 0 && thread.active_until - thread.active_since >= working_seconds)
      first_worker_gone_ = totals.seconds;
  }
  if (first_worker_gone_ >= 0) longest_pause_ = std::max(longest_pause_, totals.seconds - first_worker_gone_);
  history_.push_back(totals);
  if (history_.size() > most_history) history_.pop_front();
}

void Vitals::add_thread(const conversation::ThreadSample& thread, Totals& totals, double interval, Thread& track) {
  const conversation::ThreadSample before = std::exchange(track.last, thread);
  // It wanted the CPU for the whole interval, however little of it a busy machine gave.
  const bool spun = before.runnable && thread.runnable && before.sleeps == thread.sleeps;
  const double activity = static_cast<double>(gain(before.sleeps, thread.sleeps)) +
                          (1000 * (spun ? interval : in_seconds(gain(before.cpu, thread.cpu))));
  (thread.id == latest_.main_thread ? totals.main : totals.others) += activity;
  if (!workers_known_ || is_worker(thread.id)) totals.workers += activity;
  totals.demand += in_seconds(gain(before.queued, thread.queued));
  totals.spinning += spun ? interval : 0;
  if (!spun) track.spun_since = totals.seconds;

  const double still = totals.seconds - interval - track.active_until;
  if (track.active_until - track.active_since >= working_seconds) longest_pause_ = std::max(longest_pause_, still);
  if (activity == 0) return;
  if (still > interval / 2) track.active_since = totals.seconds - interval;
  // A few wake-ups a second are a timer of the profiler's, not work.
  if (activity < working_pace * interval && track.active_until - track.active_since < working_seconds)
    track.active_since = totals.seconds;
  track.active_until = totals.seconds;
}

Totals Vitals::rates(double seconds) const {
  const auto after = std::ranges::upper_bound(history_, totals().seconds - seconds, {}, &Totals::seconds);
  return rates_between(after == history_.begin() ? *after : *std::prev(after), totals());
}

void BaselineWatch::add(Time time, const conversation::Sample& sample) {
  // Half the time for which a program may stand still, so that a pause of its own shows here first.
  constexpr double pace_window = 4;
  vitals_.add(time, sample);
  const double age = vitals_.totals().seconds;
  const Totals pace = vitals_.rates(pace_window);
  for (const auto field : {&Totals::main, &Totals::others, &Totals::printed})
    slowest_.*field = age <= pace_window ? pace.*field : std::min(slowest_.*field, pace.*field);

  if (static_cast<double>(seconds_.size()) <= age) seconds_.emplace_back();
  Second& second = seconds_.back();
  for (const auto resource : conversation::all_resources)
    second.held.of(resource) = std::max(second.held.of(resource), sample.held.of(resource));
  const Totals load = vitals_.rates(1);
  second.demand = std::max(second.demand, load.demand);
  second.spinning = std::max(second.spinning, load.spinning);
  second.cpu = sample.cpu;
}

conversation::Baseline BaselineWatch::baseline() const {
  constexpr double much_busier = 0.2;  // cores; less than the budget for CPU
  if (vitals_.empty()) return {};
  const auto thousandths = [](double value) { return static_cast<std::int64_t>(std::llround(1000 * value)); };
  conversation::Baseline baseline{.watched = of_seconds(vitals_.totals().seconds),
                                  .main_pace = thousandths(slowest_.main),
                                  .others_pace = thousandths(slowest_.others),
                                  .output_pace = thousandths(slowest_.printed),
                                  .longest_pause = of_seconds(vitals_.longest_pause()),
                                  .mean_load = thousandths(vitals_.rates(vitals_.totals().seconds / 2).cpu)};
  Second late;
  for (std::size_t index = seconds_.size(); index-- > 0;) {
    const Second& second = seconds_[index];
    if (index >= seconds_.size() / 2) {
      late.demand = std::max(late.demand, second.demand);
      late.spinning = std::max(late.spinning, second.spinning);
    } else if (second.demand > late.demand + much_busier || second.spinning > late.spinning + much_busier) {
      baseline.warm_up_cpu = std::max(baseline.warm_up_cpu, second.cpu);
    }
    for (const auto resource : conversation::all_resources)
      baseline.peak.of(resource) = std::max(baseline.peak.of(resource), second.held.of(resource));
  }
  for (const auto resource : conversation::all_resources)
    baseline.growth.of(resource) =
        gain(seconds_[seconds_.size() / 2].held.of(resource), seconds_.back().held.of(resource));
  baseline.demand = thousandths(late.demand);
  baseline.spinning = thousandths(late.spinning);
  return baseline;
}

}  // namespace pipespec::rules
