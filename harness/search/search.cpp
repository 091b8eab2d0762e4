#include "search/search.h"

#include <list>
#include <thread>

#include "base/clock.h"
#include "search/plan.h"

namespace pipespec::search {
namespace {

// A failure that waits to be examined.
struct Suspect {
  rules::Finding finding;
  Plan plan;
  std::vector<Act> acts;
  std::string symptom;  // two that share one are likely one cause, so few are examined at once

  bool fatal() const { return is_fatal(finding.rule); }
};

std::string symptom_of(const rules::Finding& finding) {
  if (loses_framing(finding.rule)) return "lost framing";
  const std::string words = last_words(finding);
  return std::string(finding.rule->id) + (words.empty() && is_fatal(finding.rule) ? finding.message : words);
}

class ClientSearch {
 public:
  ClientSearch(const Converse& converse, const SearchOptions& options, const SearchListener& listener)
      : converse_(converse), options_(options), listener_(listener) {}

  SearchTally run(const base::Cancellation& cancellation) {
    meet_client();
    {
      std::vector<std::jthread> workers(options_.jobs);
      for (std::jthread& worker : workers) worker = std::jthread([this] { work(); });
      keep_time(cancellation);
    }
    for (const Suspect& suspect : std::exchange(suspects_, {})) {
      if (is_explained(suspect)) continue;
      if (seen_symptoms_.contains(suspect.symptom)) {
        ++tally_.unexamined;
      } else if (auto cause = examine(suspect.finding, suspect.plan.lines(), tools_)) {
        learn(std::move(*cause), suspect);
      }
    }
    if (failure_) std::rethrow_exception(failure_);
    return tally_;
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  // One plain handshake gives the byte order, the limits and the directory that acts are measured against.
  void meet_client() {
    rules::Checker checker(options_.settings);
    converse_(script::parse_script("").value(),
              {.on_event = [&](const conversation::Event& event) { checker.on(event); }});
    tools_.client = checker.status();
    tally_.client = checker.status().metadata;
  }

  // What is found at the last moment still gets a little time to be shrunk, and then to be measured.
  void keep_time(const base::Cancellation& cancellation) {
    const Time end = base::now() + options_.duration;
    const Duration extra = std::chrono::seconds(2);
    for (Lock lock(mutex_); !failure_ && !(tally_.interrupted = cancellation.requested());) {
      const Time now = base::now();
      if (now >= end) stop_exploring_.request_stop();
      if (now >= end + extra) stop_shrinking_.request_stop();
      const bool over = stop_exploring_.stop_requested() || (exploring_ == 0 && !has_plan());
      if (now >= end + (2 * extra) || (over && examined_.empty() && next_suspect() == suspects_.end())) break;
      if (listener_.on_progress) listener_.on_progress(tally_);
      changed_.wait_for(lock, std::chrono::milliseconds(50));
    }
    const Lock lock(mutex_);
    for (const std::stop_source& source : {stop_exploring_, stop_shrinking_, stop_}) source.request_stop();
    cancellation.request();
    changed_.notify_all();
  }

  void work() {
    Lock lock(mutex_);
    try {
      while (!stop_.stop_requested()) {
        const std::size_t room = options_.jobs - exploring_ - (examined_.size() * tools_.width);
        const auto suspect = next_suspect();
        if (suspect != suspects_.end() && room >= tools_.width) {
          examine_suspect(suspect, lock);
        } else if (suspect == suspects_.end() && room != 0 && has_plan()) {
          explore(lock);
        } else {
          changed_.wait(lock);
          continue;
        }
        changed_.notify_all();
      }
    } catch (const std::exception&) {
      if (!lock) lock.lock();
      if (!failure_) failure_ = std::current_exception();
    }
  }

  bool has_plan() const {
    const bool more = options_.conversations == 0 || drawn_ < options_.conversations;
    return !stop_exploring_.stop_requested() && (more || !retries_.empty());
  }

  void explore(Lock& lock) {
    Plan plan = retries_.empty() ? draw_plan(options_.seed, drawn_++, options_.settings) : std::move(retries_.front());
    if (!retries_.empty()) retries_.pop_front();
    std::vector<Trigger> avoided = killers_;
    if (!plan.bold) avoided.insert(avoided.end(), nuisances_.begin(), nuisances_.end());
    ++exploring_;
    lock.unlock();

    const std::vector<Act> acts = steer(plan, avoided);
    std::optional<Time> end;
    const auto on_turn = [&](host::Session& session) {
      if (!end) end = base::now() + (3 * options_.settings.patience());
      if (stop_exploring_.stop_requested() || base::now() > *end) session.stop("the conversation took too long");
    };
    const rules::Outcome outcome = converse_(plan.script(), {.on_turn = on_turn});

    lock.lock();
    --exploring_;
    if (outcome.verdict == conversation::Verdict::pass || outcome.verdict == conversation::Verdict::fail) {
      ++tally_.judged;
    } else if (!stop_exploring_.stop_requested()) {
      ++tally_.unjudged;
      // Nobody sees the script, so its line would only confuse.
      tally_.reason = outcome.reason.substr(outcome.reason.starts_with("line ") ? outcome.reason.find(": ") + 2 : 0);
    }
    for (const rules::Finding& finding : own_findings(outcome.findings))
      suspect({finding, plan, acts, symptom_of(finding)});
  }

  // Drops moves until no trigger is left, nor anything that cannot be sent to this client.
  std::vector<Act> steer(Plan& plan, std::span<const Trigger> avoided) const {
    while (true) {
      auto acts = acts_of(plan.script(), tools_.client);
      auto line = acts ? std::nullopt : std::optional(acts.error());
      for (auto trigger = avoided.begin(); !line && trigger != avoided.end(); ++trigger)
        line = trigger->found_in(*acts);
      if (!line || plan.moves.empty()) return std::move(acts).value_or(std::vector<Act>());
      plan.drop_move_at(*line);
    }
  }

  // Deaths come first, and among them short scripts. Each symptom keeps only a few.
  void suspect(Suspect suspect) {
    if (is_explained(suspect)) return;
    const std::string symptom = suspect.symptom;
    suspects_.push_back(std::move(suspect));
    suspects_.sort([&](const Suspect& a, const Suspect& b) {
      const auto rank = [&](const Suspect& one) {
        return std::tuple(!one.fatal(), seen_symptoms_.contains(one.symptom), one.finding.level != rules::Level::must,
                          one.plan.moves.size());
      };
      return rank(a) < rank(b);
    });
    std::size_t alike = 0;
    suspects_.remove_if([&](const Suspect& one) { return one.symptom == symptom && ++alike > 32; });
  }

  bool kills(std::span<const Act> acts) const {
    return std::ranges::any_of(killers_, [&](const Trigger& trigger) { return trigger.found_in(acts).has_value(); });
  }

  bool is_explained(const Suspect& suspect) const {
    if (!suspect.fatal()) return seen_symptoms_.contains(suspect.symptom);
    const auto now_and_then = [&](const Cause& cause) {
      return cause.shrunk && symptom_of(cause.finding) == suspect.symptom && cause.trigger.found_in(suspect.acts);
    };
    return kills(suspect.acts) || always_dies_ || std::ranges::any_of(causes_, now_and_then);
  }

  // A job is always left to explore, and failures that do not kill get about half of the rest at most.
  std::list<Suspect>::iterator next_suspect() {
    const std::size_t most = std::max<std::size_t>((options_.jobs - 1) / tools_.width, 1);
    if (examined_.size() >= most || stop_shrinking_.stop_requested()) return suspects_.end();
    const std::size_t harmless = std::ranges::count(examined_, false, &Suspect::fatal);
    return std::ranges::find_if(suspects_, [&](const Suspect& one) {
      const bool too_late = stop_exploring_.stop_requested() && seen_symptoms_.contains(one.symptom);
      return !too_late && (one.fatal() || 2 * harmless < most) &&
             std::ranges::count(examined_, one.symptom, &Suspect::symptom) < (one.fatal() ? 2 : 1);
    });
  }

  void examine_suspect(std::list<Suspect>::iterator suspect, Lock& lock) {
    examined_.splice(examined_.end(), suspects_, suspect);
    lock.unlock();
    std::optional<Cause> cause = examine(suspect->finding, suspect->plan.lines(), tools_);
    lock.lock();
    const bool learnt_killer = suspect->fatal() && cause && cause->certain() && !kills(cause->acts);
    if (cause) learn(std::move(*cause), *suspect);
    suspects_.splice(suspects_.end(), examined_, suspect);
    // A script that met a known cause may hold another further on, so it runs again without that one.
    suspects_.remove_if([&](const Suspect& one) {
      if ((&one == &*suspect && learnt_killer) || (one.fatal() && kills(one.acts))) retries_.push_back(one.plan);
      return &one == &*suspect || is_explained(one);
    });
  }

  bool reported(const Cause& cause) const {
    return std::ranges::any_of(causes_, [&](const Cause& known) { return known.explains(cause); });
  }

  void learn(Cause cause, const Suspect& suspect) {
    const bool familiar = !seen_symptoms_.insert(suspect.symptom).second;
    if (!cause.shrunk && familiar) {
      tally_.unexamined += stop_shrinking_.stop_requested() ? 1 : 0;
      return;
    }
    seen_symptoms_.insert(symptom_of(cause.finding));
    const bool kills = suspect.fatal() && cause.certain();
    if (cause.shrunk && cause.failures != 0 && cause.finding.level == rules::Level::must)
      (kills ? killers_ : nuisances_).push_back(cause.trigger);
    if (kills && cause.trigger.empty()) {
      always_dies_ = true;
      stop_exploring_.request_stop();
    }
    const auto stands = [&](const Cause& one) { return one.explains(cause) && !one.yields_to(cause); };
    if (std::ranges::any_of(causes_, stands)) return;
    std::vector<std::string> replaced;
    std::erase_if(causes_, [&](const Cause& one) {
      if (one.explains(cause)) replaced.push_back(one.name());
      return one.explains(cause);
    });
    listener_.on_cause(causes_.emplace_back(std::move(cause)), replaced);
  }

  const Converse& converse_;
  const SearchOptions& options_;
  const SearchListener& listener_;
  std::stop_source stop_exploring_;
  std::stop_source stop_shrinking_;
  std::stop_source stop_;
  ExaminationTools tools_{.converse =
                              [this](const script::Script& script, const host::Observer& hooks) {
                                rules::Outcome outcome = converse_(script, hooks);
                                const Lock lock(mutex_);
                                ++tally_.shrinking;
                                return outcome;
                              },
                          .settings = options_.settings,
                          .width = std::clamp<std::size_t>(options_.jobs / 2, 1, 3),
                          .known_to_kill =
                              [this](std::span<const Act> acts) {
                                const Lock lock(mutex_);
                                return kills(acts);
                              },
                          .reported =
                              [this](const Cause& cause) {
                                const Lock lock(mutex_);
                                return reported(cause);
                              },
                          .stop_shrinking = stop_shrinking_.get_token(),
                          .stop = stop_.get_token()};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t drawn_ = 0;
  std::size_t exploring_ = 0;
  std::deque<Plan> retries_;
  std::list<Suspect> suspects_;
  std::list<Suspect> examined_;
  std::vector<Cause> causes_;
  std::vector<Trigger> killers_;    // kill every time
  std::vector<Trigger> nuisances_;  // kill now and then, or break a rule that ends the conversation or wastes its time
  std::set<std::string> seen_symptoms_;
  bool always_dies_ = false;
  SearchTally tally_;
  std::exception_ptr failure_;
};

}  // namespace

SearchTally search_client(const Converse& converse, const SearchOptions& options, const SearchListener& listener,
                          const base::Cancellation& cancellation) {
  return ClientSearch(converse, options, listener).run(cancellation);
}

}  // namespace pipespec::search
