#include "search/search.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <set>
#include <thread>

#include "base/clock.h"
#include "report/defects.h"
#include "search/copies.h"
#include "search/examination.h"
#include "search/sitting.h"

namespace pipespec::search {
namespace {

// An answer then has 500 ms, where real ones take a few.
constexpr double greatest_haste = 1.0 / 8;
// A false alarm doubles the waits, and this many conversations without one halve them again.
constexpr std::uint64_t conversations_to_regain_haste = 2000;
// Enough to spread the cost of a start, and few enough to repeat if only all of them together fail.
constexpr std::size_t plans_in_a_sitting = 8;
// Failures that look alike mostly have one cause, so few are kept and fewer are examined at a time.
constexpr std::size_t most_alike_waiting = 32;
constexpr std::ptrdiff_t most_alike_examined = 3;
constexpr std::size_t widest_examination = 9;
constexpr Duration extra_time_to_shrink = std::chrono::seconds(2);

// All of its state belongs to the thread that calls run(). Each task has a thread, and hands back what to do next.
class Search {
 public:
  Search(const Side& side, const Converse& converse, const SearchOptions& options, const SearchListener& listener)
      : side_(side), converse_(converse), options_(options), listener_(listener) {}

  SearchTally run(const base::Cancellation& cancellation) {
    const Time end = base::now() + options_.duration;
    do {
      const Time now = base::now();
      tally_.interrupted = tally_.interrupted || (cancellation.requested() && !stop_.stop_requested());
      const bool abort = tally_.interrupted || failure_;
      if (abort || now >= end) stop_exploring_.request_stop();
      if (abort || now >= end + extra_time_to_shrink) stop_shrinking_.request_stop();
      if (abort || now >= end + extra_time_to_shrink + (2 * options_.settings.patience())) stop_.request_stop();
      if (stop_.stop_requested()) cancellation.request();
      while (start_examination() || start_sitting()) {
      }
    } while (finish_a_task() || !suspects_.empty() || has_plan());
    cancellation.request();
    if (failure_) std::rethrow_exception(failure_);
    return tally_;
  }

 private:
  using Sequel = std::function<void()>;
  struct Task {
    std::size_t copies;
    std::jthread thread{};
  };

  // Whether the program has turned out to bear fewer copies than it was thought to when a task began. Then what failed
  // may have failed only because of the others.
  bool was_crowded(std::size_t bore) const { return options_.copies_it_bears() < bore; }

  void start(std::size_t copies, std::function<Sequel()> work) {
    const auto task = tasks_.insert(tasks_.end(), {copies});
    busy_ += copies;
    task->thread = std::jthread([this, task, work = std::move(work)] {
      Sequel sequel;
      try {
        sequel = work();
      } catch (const std::exception&) {
        sequel = [error = std::current_exception()] { std::rethrow_exception(error); };
      }
      const std::scoped_lock lock(mutex_);
      finished_.emplace_back(task, std::move(sequel));
      one_finished_.notify_one();
    });
  }

  // Waits a moment for one. False if there is none to wait for.
  bool finish_a_task() try {
    if (tasks_.empty()) return false;
    std::unique_lock lock(mutex_);
    if (!one_finished_.wait_for(lock, std::chrono::milliseconds(50), [&] { return !finished_.empty(); })) return true;
    const auto [task, sequel] = std::move(finished_.front());
    finished_.pop_front();
    lock.unlock();
    busy_ -= task->copies;
    tasks_.erase(task);
    sequel();
    tally_.shrinking = shrinking_;
    if (listener_.on_progress) listener_.on_progress(tally_);
    return true;
  } catch (const std::exception&) {
    if (!failure_) failure_ = std::current_exception();
    examined_.clear();
    return true;
  }

  std::size_t most_copies() const { return std::min(copies_.limit(), options_.copies_it_bears()); }

  bool has_plan() const {
    const bool more = options_.conversations == 0 || drawn_ < options_.conversations;
    return !stop_exploring_.stop_requested() && (more || !put_off_.empty());
  }

  Plan next_plan() {
    if (put_off_.empty()) return side_.plan(options_.seed, drawn_++);
    Plan plan = std::move(put_off_.front());
    put_off_.pop_front();
    return plan;
  }

  bool start_sitting() {
    if (!has_plan() || busy_ >= most_copies() || next_suspect() != suspects_.end()) return false;
    const bool keep = comes_back_ && !known_.to_avoid(side_.acts_of(side_.start_over()).value(), false);
    // Plans that can share a program are gathered; any other goes at once.
    std::vector<Plan> plans;
    while (plans.empty()) {
      Plan plan = next_plan();
      (keep && !plan.alone && !plan.patient ? gathered_ : plans).push_back(std::move(plan));
      if (plans.empty() && (gathered_.size() == plans_in_a_sitting || !has_plan())) plans.swap(gathered_);
    }
    if (!keep || !has_plan()) put_off(std::exchange(gathered_, {}));
    const double haste = plans.front().patient ? 1 : haste_;
    start(1, [this, sitting = Sitting{std::move(plans), haste}]() mutable -> Sequel {
      const std::size_t bore = options_.copies_it_bears();
      sitting.hold(converse_, side_, known_, 8 * options_.settings.patience(), stop_exploring_.get_token());
      for (Suspect& suspect : sitting.suspects) suspect.copies_it_bore = bore;
      return [this, sitting = std::move(sitting)] { after(sitting); };
    });
    return true;
  }

  void put_off(std::span<const Plan> plans) { put_off_.insert(put_off_.end(), plans.begin(), plans.end()); }

  void after(const Sitting& sitting) {
    using enum conversation::Verdict;
    if (sitting.start_took) copies_.on_start(*sitting.start_took);
    comes_back_ = comes_back_ || (sitting.came_back && sitting.haste == haste_);
    put_off(std::span(sitting.plans).subspan(sitting.reached));
    const bool judged = sitting.outcome.verdict == pass || sitting.outcome.verdict == fail;
    tally_.judged += sitting.reached - (judged ? 0 : 1);
    if (!judged && !stop_exploring_.stop_requested()) {
      ++tally_.unjudged;
      // Nobody sees the script, so its line would only confuse.
      const std::string& reason = sitting.outcome.reason;
      tally_.reason = reason.substr(reason.starts_with("line ") ? reason.find(": ") + 2 : 0);
    }
    if (tally_.judged > slowed_at_ + conversations_to_regain_haste) change_haste(0.5);
    for (const Suspect& suspect : sitting.suspects) {
      const auto alike = std::ranges::count(suspects_, symptom_of(suspect), symptom_of);
      if (!is_explained(suspect) && std::cmp_less(alike, most_alike_waiting)) suspects_.push_back(suspect);
    }
    suspects_.sort([](const Suspect& a, const Suspect& b) {
      const auto rank = [](const Suspect& one) {
        return std::tuple(!harms_program(one.finding), one.finding.level != rules::Level::must, one.scripts[0].size());
      };
      return rank(a) < rank(b);
    });
  }

  void change_haste(double factor) {
    haste_ = std::clamp(haste_ * factor, greatest_haste, 1.0);
    slowed_at_ = tally_.judged;
  }

  static std::string symptom_of(const Suspect& suspect) { return report::symptom_of(suspect.finding); }

  // A plan that met a known cause may hold another further on, so it is held again without that one.
  bool is_explained(const Suspect& suspect) {
    if (!known_.explain(suspect.finding, suspect.acts)) return false;
    const Acts acts = side_.acts_of(commands_of(suspect.plan)).value_or(Acts());
    if (harms_program(suspect.finding) && known_.to_avoid(acts, true)) put_off_.push_back(suspect.plan);
    return true;
  }

  std::size_t width() const { return std::clamp<std::size_t>(most_copies() / 4, 1, widest_examination); }

  // Some room is always left to explore.
  std::list<Suspect>::iterator next_suspect() {
    if (!examined_.empty() && (examined_.size() + 1) * width() >= most_copies()) return suspects_.end();
    return std::ranges::find_if(suspects_, [&](const Suspect& one) {
      const bool several =
          harms_program(one.finding) && known_.has_symptom(one.finding) && !stop_exploring_.stop_requested();
      return std::cmp_less(examined_.count(symptom_of(one)), several ? most_alike_examined : 1);
    });
  }

  bool start_examination() {
    const auto next = next_suspect();
    // It does not wait for sittings to end, unless the limit is the user's.
    if (next == suspects_.end() || (options_.jobs != 0 && busy_ + width() > options_.jobs)) return false;
    const Suspect suspect = std::move(*next);
    suspects_.erase(next);
    if (was_crowded(suspect.copies_it_bore)) return true;
    if (stop_exploring_.stop_requested() && known_.has_symptom(suspect.finding)) {
      ++tally_.unexamined;
      return true;
    }
    const Converse counted = [this](const script::Script& script, const Terms& terms) {
      ++shrinking_;
      return converse_(script, terms);
    };
    const Laboratory laboratory{counted,          side_, known_, passed_, haste_, width(), stop_shrinking_.get_token(),
                                stop_.get_token()};
    examined_.insert(symptom_of(suspect));
    start(laboratory.width, [this, suspect, laboratory]() -> Sequel {
      return [this, suspect, cause = examine(suspect.finding, suspect.scripts, laboratory)] { after(suspect, cause); };
    });
    return true;
  }

  void after(const Suspect& suspect, const std::optional<Cause>& cause) {
    if (const auto entry = examined_.find(symptom_of(suspect)); entry != examined_.end()) examined_.erase(entry);
    if (was_crowded(suspect.copies_it_bore)) return;
    const bool false_alarm = cause && cause->failures == 0 && suspect.may_be_haste;
    const bool looks_known = cause && !cause->shrunk && known_.has_symptom(cause->finding);
    if ((false_alarm || looks_known) && stop_shrinking_.stop_requested()) ++tally_.unexamined;
    if (false_alarm) {
      change_haste(2);
      // Those that wait came of the same haste.
      suspects_.remove_if(
          [&](const Suspect& one) { return one.may_be_haste && symptom_of(one) == symptom_of(suspect); });
    }
    const bool is_new = cause && !false_alarm && !looks_known && known_.add(*cause);
    if (is_new && cause->certain() && cause->finding.ending && cause->trigger.empty()) stop_exploring_.request_stop();
    is_explained(suspect);
    suspects_.remove_if(std::bind_front(&Search::is_explained, this));
    if (is_new) listener_.on_cause(*cause);
  }

  const Side& side_;
  const Converse& converse_;
  const SearchOptions& options_;
  const SearchListener& listener_;
  std::stop_source stop_exploring_;
  std::stop_source stop_shrinking_;
  std::stop_source stop_;

  Copies copies_{options_.jobs};
  std::size_t busy_ = 0;  // copies
  double haste_ = greatest_haste;
  std::uint64_t slowed_at_ = 0;
  bool comes_back_ = false;
  std::uint64_t drawn_ = 0;
  std::deque<Plan> put_off_;
  std::vector<Plan> gathered_;
  std::list<Suspect> suspects_;
  std::multiset<std::string> examined_;  // symptoms
  KnownCauses known_;
  PassedScripts passed_;
  SearchTally tally_;
  std::atomic<std::uint64_t> shrinking_ = 0;
  std::exception_ptr failure_;

  std::mutex mutex_;
  std::condition_variable one_finished_;
  std::deque<std::pair<std::list<Task>::iterator, Sequel>> finished_;
  std::list<Task> tasks_;  // last, so that the threads end before what they use
};

}  // namespace

SearchTally search(Side& side, const Converse& converse, const SearchOptions& options, const SearchListener& listener,
                   const base::Cancellation& cancellation) {
  const auto client = side.meet(converse).client;
  SearchTally tally = Search(side, converse, options, listener).run(cancellation);
  tally.client = client;
  return tally;
}

}  // namespace pipespec::search
