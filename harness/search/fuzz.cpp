#include "search/fuzz.h"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/clock.h"
#include "base/text.h"
#include "report/json_report.h"
#include "report/terminal.h"
#include "rules/findings.h"

namespace pipespec::search {
namespace {

class ScriptFolder {
 public:
  // Fails now, and not at the first finding.
  explicit ScriptFolder(std::filesystem::path path) : path_(std::move(path)) {
    std::error_code reported_below;
    made_ = !std::filesystem::exists(path_, reported_below);
    base::make_output_directory(path_);
  }
  ScriptFolder(const ScriptFolder&) = delete;
  ScriptFolder& operator=(const ScriptFolder&) = delete;
  ~ScriptFolder() {
    if (made_) rmdir(path_.c_str());  // only if it is empty
  }

  // Takes the first name that is free, or that has this very text already.
  std::string save(std::string name, const std::string& text) {
    std::ranges::replace(name, '/', '-');
    base::make_output_directory(path_);
    for (std::size_t number = 1;; ++number) {
      std::string path = path_ / (name + (number == 1 ? "" : fmt::format("-{}", number)) + ".pipe");
      if (std::FILE* file = std::fopen(path.c_str(), "wxe")) {
        const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
        if (std::fclose(file) == 0 && written) return *written_.insert(path).first;
      } else if (errno == EEXIST) {
        if (std::filesystem::is_regular_file(path) && base::read_text(path) == text) return path;
        continue;
      }
      throw std::system_error(errno, std::generic_category(), "cannot write " + path);
    }
  }

  // Only if this run wrote it.
  void withdraw(const std::string& path) {
    if (written_.erase(path) != 0) std::filesystem::remove(path);
  }

 private:
  std::filesystem::path path_;
  std::set<std::string> written_;
  bool made_ = false;
};

std::string repeatability(const Cause& cause) {
  const std::string rate = cause.runs == 0
                               ? "seen once, and not run again"
                               : fmt::format("{}in {} of {}", cause.flaky() ? "flaky: repeats " : "repeats ",
                                             cause.failures, base::counted(cause.runs, "run"));
  return cause.shrunk ? rate : rate + "; the run ended before it was shrunk";
}

class FuzzReport {
 public:
  explicit FuzzReport(const FuzzOptions& options)
      : options_(options),
        run_{.tested = base::shell_command(options.command),
             .timeout_scale = options.search.settings.timeout_scale,
             .known = report::load_known_failures(options.known_failures)},
        folder_(options.out) {
    // A search that does not come upon a failure has not shown that it is gone.
    for (report::KnownFailure& entry : run_.known.entries) entry.flaky = true;
    if (options.json.empty()) return;
    std::vector<std::string> inputs = options.command;
    inputs.push_back(options.known_failures);
    static_cast<void>(report::ReportFiles({.json = options.json}, inputs));  // throws if it is one of those
    json_.emplace(options.json);
  }

  void add(const Cause& cause, std::span<const std::string> replaced) {
    for (const std::string& name : replaced) {
      const auto index = std::ranges::find(run_.cases, "fuzz/" + name, &report::CaseResult::id) - run_.cases.begin();
      folder_.withdraw(paths_[index]);
      run_.cases.erase(run_.cases.begin() + index);
      details_.erase(details_.begin() + index);
      paths_.erase(paths_.begin() + index);
    }
    const conversation::Profile profile = cause.trigger.profile();
    const std::string script =
        (profile == conversation::Profile::robust ? "profile robust\n" : "") + join_lines(cause.lines);
    const std::string summary =
        fmt::format("{}{}", cause.finding.rule->id, cause.flaky() ? ", " + repeatability(cause) : "");

    const std::string path = folder_.save(cause.name(), fmt::format("# Breaks {}.\n{}", summary, script));
    std::vector<std::string> again = options_.again.before;
    again.insert(again.end(), {"--script", path});
    again.insert(again.end(), options_.again.after.begin(), options_.again.after.end());
    const bool must = cause.finding.level == rules::Level::must;
    report::CaseResult result{"fuzz/" + cause.name(),
                              profile,
                              summary,
                              base::shell_command(again),
                              {must ? conversation::Verdict::fail : conversation::Verdict::pass, {}, {cause.finding}}};

    const bool known = run_.is_known(result, cause.finding);
    std::string text = fmt::format("{} {} ({})\n",
                                   known  ? "known"
                                   : must ? "FAIL"
                                          : "NOTE",
                                   result.id, repeatability(cause));
    for (const std::string& name : replaced)
      text += fmt::format("  in place of fuzz/{} above, with a better script\n", name);
    if (!known) {
      text += report::finding_text(cause.finding);
      const std::string words = last_words(cause.finding);
      for (const report::CaseResult& earlier : run_.cases) {
        if (words.empty() || last_words(earlier.outcome.findings.front()) != words) continue;
        text += fmt::format("    it ends in the same words as {}, so one fix may cure both\n", earlier.id);
        break;
      }
      const std::vector<std::string> lines = base::printable_lines(script);
      for (const std::string& line : std::span(lines).first(std::min<std::size_t>(lines.size(), 12)))
        text += fmt::format("  > {:.100}\n", line);
      text += fmt::format("{}  again: {}\n", lines.size() > 12 ? "  > ...\n" : "", result.again);
    }
    run_.cases.push_back(std::move(result));
    paths_.push_back(path);
    details_.emplace_back() = {{"script", base::printable(path)},
                               {"shrunk", cause.shrunk},
                               {"flaky", cause.flaky()},
                               {"runs", cause.runs},
                               {"failures", cause.failures}};
    print(text);
  }

  void show_progress(const SearchTally& tally) {
    const auto seconds = (base::now() - start_) / std::chrono::seconds(1);
    if (!interactive_ || std::exchange(shown_at_, seconds) == seconds) return;
    static_cast<void>(
        std::fputs(fmt::format("\r\x1b[K[{} s] {}, {}", seconds, base::counted(tally.judged, "conversation"),
                               base::counted(run_.cases.size(), "finding"))
                       .c_str(),
                   stderr));
  }

  void print(std::string_view text) const {
    if (interactive_) static_cast<void>(std::fputs("\r\x1b[K", stderr));
    report::print_now(text);
  }

  // The search is a case too, so that a run which judged nothing, or was cut short, cannot pass.
  report::ExitStatus finish(const SearchTally& tally, std::string no_verdict) {
    if (no_verdict.empty() && tally.interrupted) no_verdict = "interrupted";
    if (no_verdict.empty() && tally.judged == 0)
      no_verdict =
          "no conversation reached a verdict: " + (tally.reason.empty() ? "the time was too short" : tally.reason);
    run_.duration = base::now() - start_;
    run_.cases.push_back({"fuzz/search",
                          conversation::Profile::robust,
                          {},
                          {},
                          {no_verdict.empty() ? conversation::Verdict::pass : conversation::Verdict::inconclusive,
                           no_verdict,
                           {},
                           tally.client},
                          run_.duration});
    if (json_) write_json(tally);
    return run_.exit_status();
  }

  void print_summary(const SearchTally& tally) const {
    const auto findings = std::span(run_.cases).first(details_.size());
    const std::size_t fresh = std::ranges::count_if(findings, [&](const auto& one) { return run_.fails_anew(one); });
    const std::size_t musts = run_.count(conversation::Verdict::fail);
    std::string text = fmt::format("\n{} judged and {} more to shrink failures, in {} with seed {}\n",
                                   base::counted(tally.judged, "conversation"), tally.shrinking,
                                   base::duration_text(run_.duration), options_.search.seed);
    // A few always end so, by the luck of the draw. Only with many does the reason say something of the client.
    if (tally.unjudged != 0 && tally.judged != 0) {
      text += fmt::format(
          "{} had no verdict{}\n", tally.unjudged,
          10 * tally.unjudged > tally.judged ? ", the last because " + base::printable_block(tally.reason) : "");
    }
    if (tally.unexamined != 0)
      text += fmt::format("{} not examined for lack of time; a longer run may tell more causes apart\n",
                          base::counted(tally.unexamined, "failure"));
    text += findings.empty() ? "nothing found\n"
                             : fmt::format("{}, {} known, {} at should level; the scripts are in {}\n",
                                           base::counted(fresh, "new failure"), musts - fresh, findings.size() - musts,
                                           base::printable(options_.out));
    if (const std::string& reason = run_.cases.back().outcome.reason; !reason.empty())
      text += fmt::format("INCONCLUSIVE: {}\n", base::printable_block(reason));
    print(text);
  }

 private:
  void write_json(const SearchTally& tally) {
    auto json = report::json_of(run_);
    // A search is no certificate.
    json.erase("profiles");
    json.erase("stale_known_failures");
    // The seed is text: JSON's numbers lose the low bits of a large one.
    json["seed"] = fmt::to_string(options_.search.seed);
    json["conversations"] = {{"judged", tally.judged}, {"unjudged", tally.unjudged}, {"shrinking", tally.shrinking}};
    json["unexamined_failures"] = tally.unexamined;
    for (std::size_t index = 0; index < details_.size(); ++index) json["findings"][index].update(details_[index]);
    json_->write(report::json_text(json));
    json_->commit();
  }

  const FuzzOptions& options_;
  report::Run run_;
  ScriptFolder folder_;
  std::optional<base::OutputFile> json_;
  std::vector<nlohmann::ordered_json> details_;  // for each case's one finding
  std::vector<std::string> paths_;
  Time start_ = base::now();
  std::int64_t shown_at_ = -1;
  bool interactive_ = isatty(STDERR_FILENO) != 0;
};

}  // namespace

report::ExitStatus fuzz(const Converse& converse, const FuzzOptions& options, const base::Cancellation& cancellation) {
  FuzzReport report(options);
  report.print(
      fmt::format("Fuzzing for {} with seed {}\n", base::duration_text(options.search.duration), options.search.seed));
  SearchTally tally;
  try {
    const SearchListener listener{std::bind_front(&FuzzReport::add, &report),
                                  [&](const SearchTally& so_far) { report.show_progress(tally = so_far); }};
    tally = search_client(converse, options.search, listener, cancellation);
  } catch (const std::exception& error) {
    report.finish(tally, error.what());
    throw;
  }
  const report::ExitStatus status = report.finish(tally, {});
  report.print_summary(tally);
  return status;
}

}  // namespace pipespec::search
