#include "certify/certify.h"

#include <fmt/format.h>

#include <mutex>
#include <numeric>
#include <thread>

#include "base/clock.h"
#include "base/text.h"
#include "report/terminal.h"

namespace pipespec::certify {
namespace {

// Results are printed in the suite's order whichever ends first, so two runs read the same.
class Pool {
 public:
  Pool(const std::vector<Case>& cases, report::Run& run, bool verbose, const base::Cancellation& cancellation)
      : cases_(cases),
        run_(run),
        verbose_(verbose),
        cancellation_(cancellation),
        waiting_(cases.size()),
        results_(cases.size()) {}

  void run_all(std::size_t jobs) {
    std::iota(waiting_.rbegin(), waiting_.rend(), 0);
    if (jobs > 1)
      std::ranges::stable_sort(waiting_, {}, [&](std::size_t index) { return cases_[index].least_duration; });
    show_progress();
    {
      // This thread works too, so one job needs no other: ThreadSanitizer cannot follow a fork from several threads.
      std::vector<std::jthread> threads(std::min(jobs, cases_.size()) - 1);
      for (std::jthread& thread : threads) thread = std::jthread([this] { work(); });
      work();
    }
    progress_.clear();
  }

  const std::optional<std::string>& failure() const { return failure_; }

 private:
  void work() {
    try {
      for (auto index = take(); index; index = take()) {
        const Case& one = cases_[*index];
        const Time start = base::now();
        rules::Outcome outcome = one.run();
        if (cancellation_.requested()) return;
        deliver(*index, {one.id, one.profile, one.summary, one.again, std::move(outcome), base::now() - start,
                         one.circumstances ? one.circumstances() : report::Circumstances(), one.least_duration});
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
    ++finished_;
    if (result.outcome.verdict == conversation::Verdict::fail) ++failed_;
    results_[index] = std::move(result);
    progress_.clear();
    while (run_.cases.size() < results_.size() && results_[run_.cases.size()]) {
      const report::CaseResult& next = run_.cases.emplace_back(std::move(*results_[run_.cases.size()]));
      if (verbose_) print_case(next);
    }
    show_progress();
  }

  void print_case(const report::CaseResult& result) const {
    const bool known = !run_.fails_anew(result);
    std::string text = report::verdict_line(result.outcome, result.id, known, report::wants_colour());
    for (const rules::Finding& finding : result.outcome.findings) {
      if (!known && finding.level == rules::Level::must)
        text += report::finding_text(finding, run_.is_known(result, finding));
    }
    report::print_now(text);
  }

  void show_progress() {
    progress_.show(fmt::format("{} of {} done, {} failed", finished_, base::counted(cases_.size(), "case"), failed_));
  }

  const std::vector<Case>& cases_;
  report::Run& run_;
  bool verbose_;
  const base::Cancellation& cancellation_;
  std::mutex mutex_;
  std::vector<std::size_t> waiting_;  // the next to start is last
  std::optional<std::string> failure_;

  std::mutex print_mutex_;
  std::vector<std::optional<report::CaseResult>> results_;
  std::size_t finished_ = 0;
  std::size_t failed_ = 0;
  report::Progress progress_;
};

}  // namespace

std::vector<Case> pick_cases(std::vector<Case> cases, const CertifyOptions& options, report::Run& run) {
  const auto in_profile = [&](const Case& one) { return one.profile == options.profile.value_or(one.profile); };
  const auto matches = [](const std::vector<std::string>& globs, const Case& one) {
    return std::ranges::any_of(globs, [&](const std::string& glob) { return report::glob_matches(glob, one.id); });
  };
  for (const std::string& filter : options.filters) {
    if (std::ranges::none_of(cases, [&](const Case& one) { return in_profile(one) && matches({filter}, one); }))
      throw std::runtime_error(fmt::format("the filter {:?} matches no case; --list shows them", filter));
  }
  for (const std::string& glob : options.excludes) {
    if (std::ranges::none_of(cases, [&](const Case& one) { return matches({glob}, one); }))
      throw std::runtime_error(fmt::format("--exclude {:?} matches no case; --list shows them", glob));
  }
  std::erase_if(cases, [&](const Case& one) {
    const bool picked = in_profile(one) && (options.filters.empty() || matches(options.filters, one)) &&
                        !matches(options.excludes, one);
    if (!picked) run.left_out.push_back({one.id, one.profile});
    return !picked;
  });
  if (cases.empty()) throw std::runtime_error("these options leave no case to run; --list shows them all");
  return cases;
}

void list_cases(std::vector<Case> cases, const CertifyOptions& options) {
  report::Run unused;
  for (const Case& one : pick_cases(std::move(cases), options, unused))
    report::print_now(base::printable(fmt::format("{:<42} {:<7} {}", one.id, name_of(one.profile), one.summary)) +
                      '\n');
}

report::ExitStatus certify(std::vector<Case> cases, const CertifyOptions& options, report::Run run,
                           const base::Cancellation& cancellation) {
  const Time start = base::now();
  run.known = report::load_known_failures(options.known_failures);
  cases = pick_cases(std::move(cases), options, run);
  report::ReportFiles files(options.reports, options.inputs, options.known_failures);

  Pool pool(cases, run, options.verbose, cancellation);
  pool.run_all(options.jobs);
  run.duration = base::now() - start;
  run.defects = options.find_defects(run);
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
  report::print_now(report::summary_text(run, report::wants_colour()));
  return run.exit_status();
}

}  // namespace pipespec::certify
