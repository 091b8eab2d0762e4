#include "rules/program_watch.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"

namespace pipespec::rules {
namespace {

// All in seconds. A suspicion makes a case wait; only one that lasts for the whole budget is a finding.
constexpr double suspicion_window = 0.8;
constexpr double longest_standstill = 8;  // Arm NN waits 3 s for the ack, and a client may wait 5
constexpr double longest_burn = 3;        // clearing up after a session takes milliseconds

// A program is frozen at this share of its slowest pace when left alone. A busy machine does not slow wake-ups so much.
constexpr double frozen_share = 1.0 / 20;
// Extra load, in cores. Sound clients add under 0.02 when they have nothing to report.
constexpr double cpu_budget = 0.3;
// On a busy machine a spinning thread gets little CPU, but it still never sleeps.
constexpr double one_spinning_thread = 0.8;
constexpr double least_burnt_seconds = 0.25;

double from_thousandths(std::int64_t amount) { return static_cast<double>(amount) / 1000; }

}  // namespace

void ProgramWatch::on(const conversation::Event& event, const Status& status) {
  using enum conversation::EventKind;
  if (event.kind == started) side_ = event.side;
  if (event.kind == baseline) baseline_ = *event.baseline;
  if (event.kind == sample) on_sample(event, status);
  if (event.kind == finished) finish();
  // Any command may be work for a client. Its own steady captures are not, for either side.
  if (event.kind == bytes && event.side == conversation::Side::client) sent_ += std::ssize(event.bytes);
  occupied_ |=
      event.kind == connected || (event.kind == bytes && event.side != side_ && side_ == conversation::Side::client);
  ever_stalled_ |= event.kind == stalled;
  ever_left_ |= event.kind == hung_up || event.kind == shut_read;
}

void ProgramWatch::on_work(Time stamp, std::uint64_t thread) {
  if (std::exchange(last_worker_, thread) != thread || !vitals_.workers_known())
    vitals_.name_worker(static_cast<std::int64_t>(thread));
  if (moments_ != 0 && stamp < last_moment_ + std::chrono::milliseconds(1)) return;
  if (moments_++ == 0) first_moment_ = stamp;
  last_moment_ = stamp;
}

// Each moment of work takes a wake-up or a millisecond of CPU, so this is also the least activity that the work needs.
double ProgramWatch::work_pace() const {
  constexpr std::uint64_t least_moments = 10;
  constexpr double least_span = 0.5;  // longer than a burst that the control's pauses would not show
  const double span = in_seconds(last_moment_ - first_moment_);
  return moments_ >= least_moments && span >= least_span ? static_cast<double>(moments_) / span : 0;
}

void ProgramWatch::on_sample(const conversation::Event& event, const Status& status) {
  // Sampling fast and reporting much are work that the peer asked for.
  constexpr double most_idle_captures = 25;
  constexpr double most_idle_bytes = 1 << 20;
  const double before = vitals_.empty() ? 0 : age();
  ++samples_;
  vitals_.add(event.time, *event.sample);
  const auto per_second = [&](auto now, auto& then) {
    return static_cast<double>(now - std::min(now, std::exchange(then, now))) / std::max(age() - before, 1e-3);
  };
  occupied_ |= per_second(status.captures, captures_at_sample_) > most_idle_captures;
  occupied_ |= per_second(sent_, sent_at_sample_) > most_idle_bytes;
  occupied_ |= status.linked && status.stalled && status.samples_fast;
  if (std::exchange(occupied_, false)) idle_since_ = age();

  suspicion_.clear();
  if (!baseline_) return;
  judge_work();
  judge_cpu();
  const bool may_queue = ever_stalled_ || (ever_left_ && side_ == conversation::Side::client);
  growth_.on_sample(age(), held(), *baseline_, may_queue ? std::numeric_limits<std::int64_t>::max() : 2 * sent_,
                    findings_);
}

Duration ProgramWatch::worth_watching() const {
  // Only a program that grows pays for this. After a stall it may be filling a queue, which the case has pressed on.
  const Duration longest_growth = 3 * settings_.soak;
  const std::optional<double> left = growth_.seconds_to_budget();
  const bool grows = left && !ever_stalled_ && *left < in_seconds(longest_growth);
  return std::max(grows ? longest_growth : Duration{},
                  suspicion_.empty() ? Duration{} : of_seconds(budget(longest_standstill) + suspicion_window));
}

bool ProgramWatch::has_worked() const {
  constexpr double more_than_starting_up = 50;
  return moments_ != 0 || (watched() && vitals_.totals().main > more_than_starting_up);
}

bool ProgramWatch::control_has_reached(double age) const { return in_seconds(baseline_->watched) >= age; }

// Nothing says which threads are the profiler's, and those may wait for the host as long as they like. So only three
// things count as the program's work: what it prints, what its own events report, and its main thread.
std::string ProgramWatch::what_froze(const Totals& rates) const {
  const double usual_main = from_thousandths(baseline_->main_pace);
  const double usual_others = from_thousandths(baseline_->others_pace);
  const double usual_output = from_thousandths(baseline_->output_pace);
  const double work = work_pace();

  // A program that is short of CPU prints less, and its output may sit in a buffer.
  const bool computing = rates.spinning > one_spinning_thread / 2;
  if (rates.printed < usual_output * frozen_share && !computing) return "the program's output";

  const bool works_steadily =
      baseline_->longest_pause < std::chrono::seconds(1) && usual_main + usual_others >= work / 2;
  if (works_steadily && rates.workers < work / 8)
    return fmt::format("the work that the program's events report, {:.0f} times a second,", work);

  if (rates.main >= usual_main * frozen_share) return {};
  if (vitals_.is_worker(vitals_.latest().main_thread)) return "the program's main thread";
  // Or else the main thread may be the one that talks to the host, with the work going on elsewhere.
  constexpr double pace_of_polling = 30;  // a few threads that look up ten times a second
  const double needed = work > 0 ? work / 2 : std::min(usual_main / 2, pace_of_polling);
  const bool works_elsewhere =
      vitals_.workers_known() || usual_output > 0 || std::min(usual_others, rates.others) >= needed;
  return works_elsewhere ? "" : "the program's main thread";
}

// "thread "app" waits in futex_wait, ..." with the likeliest culprits first.
std::string ProgramWatch::still_threads(double seconds) const {
  constexpr std::size_t most_named = 4;
  std::vector<std::string> accounts;
  for (const auto& [id, thread] : vitals_.threads()) {
    const bool main = id == vitals_.latest().main_thread;
    if (age() - thread.active_until < seconds && thread.last.waits_in.empty()) continue;
    accounts.insert(
        main || vitals_.is_worker(id) ? accounts.begin() : accounts.end(),
        fmt::format("{} {} {}", main ? "the main thread" : "thread", base::quote(thread.last.name),
                    thread.last.waits_in.empty() ? "is asleep" : "waits in " + base::printable(thread.last.waits_in)));
  }
  accounts.resize(std::min(accounts.size(), most_named));
  return fmt::format("{}{}", accounts.empty() ? "" : "; ", fmt::join(accounts, ", "));
}

void ProgramWatch::judge_work() {
  // A host has no work but what its clients give it.
  if (side_ != conversation::Side::client || findings_.has("survival.keeps-working")) return;
  const auto report = [&](const Totals& rates, const std::string& threads) {
    const std::string what = what_froze(rates);
    if (!what.empty())
      findings_.report("survival.keeps-working",
                       fmt::format("{} stood still for {:.0f} s, and with a quiet host it does not{}", what,
                                   rates.seconds, threads));
    return !what.empty();
  };
  const double window = budget(longest_standstill);
  if (age() >= window && control_has_reached(age() - (window / 4))) {
    const Totals rates = vitals_.rates(window);
    if (report(rates, still_threads(window / 2))) return;
    if (!slowest_ || rates.workers < slowest_->workers)
      std::tie(slowest_, still_in_slowest_) = std::pair(rates, still_threads(window / 2));
    if (report(*slowest_, still_in_slowest_)) return;
  }
  if (age() < suspicion_window) return;
  if (const std::string what = what_froze(vitals_.rates(suspicion_window)); !what.empty())
    suspicion_.push_back({"survival.keeps-working", what + " was standing still"});
}

bool ProgramWatch::burns(const Totals& rates) const {
  const double usual_spinning = from_thousandths(baseline_->spinning);
  // A program that naps between jobs also stops sleeping when it is short of CPU, but it then uses less, not more.
  const bool uses_more = rates.cpu > from_thousandths(baseline_->mean_load) || usual_spinning >= one_spinning_thread;
  return rates.cpu > from_thousandths(baseline_->demand) + cpu_budget ||
         (uses_more && rates.spinning > usual_spinning + one_spinning_thread);
}

void ProgramWatch::judge_cpu() {
  const double idle = age() - idle_since_;
  if (idle < suspicion_window || findings_.has("survival.cpu-bounded") || !burns(vitals_.rates(suspicion_window))) {
    burning_since_.reset();
    return;
  }
  if (!burning_since_) burning_since_ = age() - suspicion_window;
  const Totals rates = vitals_.rates(age() - *burning_since_);
  // On a busy machine this copy may still be at the start-up work that the control has behind it.
  const bool warmed_up = vitals_.latest().cpu > baseline_->warm_up_cpu * 3 / 2;
  if (rates.seconds < budget(longest_burn) || rates.cpu * rates.seconds < least_burnt_seconds || !warmed_up ||
      !control_has_reached(age() - 1)) {
    suspicion_.push_back({"survival.cpu-bounded", "the program was busier than usual"});
    return;
  }
  const auto spinner = std::ranges::min_element(vitals_.threads(), {}, [&](const auto& entry) {
    return std::pair(std::max(entry.second.spun_since, *burning_since_), -entry.second.last.cpu);
  });
  findings_.report("survival.cpu-bounded",
                   fmt::format("with nothing asked of it, the program {} for {:.1f} s, using {:.0f}% of a core; left "
                               "alone, it uses {:.0f}%{}",
                               rates.spinning > one_spinning_thread ? "never slept" : "was busy", rates.seconds,
                               100 * rates.cpu, 100 * from_thousandths(baseline_->mean_load),
                               spinner == vitals_.threads().end()
                                   ? ""
                                   : "; the busiest thread is " + base::quote(spinner->second.last.name)));
}

void ProgramWatch::finish() {
  growth_.finish(findings_);
  if (watched() && !baseline_ && age() >= in_seconds(settings_.survival())) {
    for (const Rule& rule : program_rules)
      findings_.leave_unchecked(rule, "there was no control copy of the program to compare it with");
  }
  for (const Unchecked& doubt : suspicion_) {
    if (age() >= budget(longest_standstill))
      findings_.leave_unchecked(doubt.rule,
                                doubt.reason + " when the case ended, but that could not be laid to what the case did");
  }
}

}  // namespace pipespec::rules
