#include "certify/certify.h"

#include <fmt/format.h>
#include <unistd.h>

#include <mutex>
#include <numeric>
#include <thread>

#include "base/clock.h"
#include "base/text.h"
#include "report/terminal.h"

namespace pipespec::certify {
namespace {

std::vector<Case> pick_cases(std::vector<Case> cases, const CertifyOptions& options, report::Run& run) {
  const auto in_profile = [&](const Case& one) { return one.profile == options.profile.value_or(one.profile); };
  for (const std::string& filter : options.filters) {
    if (std::ranges::none_of(
            cases, [&](const Case& one) { return in_profile(one) && report::glob_matches(filter, one.id); })) {
      throw std::runtime_error(fmt::format("the filter {:?} matches no case; --list shows them", filter));
    }
  }
  std::erase_if(cases, [&](const Case& one) {
    const auto matches = [&](const std::string& filter) { return report::glob_matches(filter, one.id); };
    const bool picked = in_profile(one) && (options.filters.empty() || std::ranges::any_of(options.filters, matches));
    if (!picked) run.left_out.push_back({one.id, one.profile});
    return !picked;
  });
  if (cases.empty()) throw std::runtime_error("no case is in that profile");
  return cases;
}

// Results are printed in the suite's order whichever ends first, so two runs read the same.
class Pool {
 public:
  Pool(const std::vector<Case>& cases, report::Run& run, const base::Cancellation& cancellation)
      : cases_(cases), run_(run), cancellation_(cancellation), waiting_(cases.size()), results_(cases.size()) {}

  void run_all(std::size_t jobs) {
    std::iota(waiting_.rbegin(), waiting_.rend(), 0);
    if (jobs > 1)
      std::ranges::stable_sort(waiting_, {}, [&](std::size_t index) { return cases_[index].least_duration; });
    show_progress();
    {
      std::vector<std::jthread> threads(std::min(jobs, cases_.size()));
      for (std::jthread& thread : threads) thread = std::jthread([this] { work(); });
    }
    clear_progress();
  }

  const std::optional<std::string>& failure() const { return failure_; }
  const report::Terminal& terminal() const { return terminal_; }

 private:
  void work() {
    try {
      for (auto index = take(); index; index = take()) {
        const Case& one = cases_[*index];
        const Time start = base::now();
        rules::Outcome outcome = one.run();
        if (!cancellation_.requested())
          deliver(*index, {one.id, one.profile, one.summary, one.again, std::move(outcome), base::now() - start});
      }
    } catch (const std::exception& error) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = error.what();
      cancellation_.request();
    }
  }

  std::optional<std::size_t> take() {
    const std::scoped_lock lock(mutex_);
    if (waiting_.empty() || cancellation_.requested()) return std::nullopt;
    const std::size_t index = waiting_.back();
    waiting_.pop_back();
    return index;
  }

  // Printing has a lock of its own and comes between cases, so a slow reader of the output delays no conversation.
  void deliver(std::size_t index, report::CaseResult result) {
    const std::scoped_lock lock(print_mutex_);
    results_[index] = std::move(result);
    ++finished_;
    clear_progress();
    while (run_.cases.size() < results_.size() && results_[run_.cases.size()]) {
      run_.cases.push_back(std::move(*results_[run_.cases.size()]));
      report::print_now(terminal_.case_text(run_, run_.cases.back()));
    }
    show_progress();
  }

  void show_progress() const {
    if (interactive_) fmt::print(stderr, "[{}/{}] running", finished_, cases_.size());
  }
  void clear_progress() const {
    if (interactive_) fmt::print(stderr, "\r\x1b[K");
  }

  const std::vector<Case>& cases_;
  report::Run& run_;
  const base::Cancellation& cancellation_;
  std::mutex mutex_;
  std::vector<std::size_t> waiting_;  // the next to start is last
  std::optional<std::string> failure_;

  std::mutex print_mutex_;
  std::vector<std::optional<report::CaseResult>> results_;
  std::size_t finished_ = 0;
  bool interactive_ = isatty(STDERR_FILENO) != 0;
  report::Terminal terminal_{isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr};
};

}  // namespace

report::ExitStatus certify(std::vector<Case> cases, const CertifyOptions& options, report::Run run,
                           const base::Cancellation& cancellation) {
  const Time start = base::now();
  run.known = report::load_known_failures(options.known_failures);
  cases = pick_cases(std::move(cases), options, run);
  std::vector<std::string> inputs = options.inputs;
  inputs.push_back(options.known_failures);
  report::ReportFiles files(options.reports, inputs);

  Pool pool(cases, run, cancellation);
  pool.run_all(options.jobs);
  run.duration = base::now() - start;
  if (pool.failure()) {
    // CI systems read the reports, so they say why there is no verdict too.
    for (const Case& one : std::span(cases).subspan(run.cases.size())) {
      run.cases.push_back({one.id,
                           one.profile,
                           one.summary,
                           one.again,
                           {.verdict = conversation::Verdict::inconclusive, .reason = *pool.failure()}});
    }
    files.write(run);
    throw std::runtime_error(*pool.failure());
  }
  if (run.cases.size() < cases.size()) throw std::runtime_error("interrupted, so there is no verdict");
  files.write(run);
  report::print_now(pool.terminal().summary_text(run));
  return run.exit_status();
}

}  // namespace pipespec::certify
