#include "search/fuzz.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "base/clock.h"
#include "base/text.h"
#include "report/defects.h"
#include "report/json_report.h"
#include "report/terminal.h"
#include "search/script_folder.h"

namespace pipespec::search {
namespace {

using conversation::Verdict;

std::string repeatability(const Cause& cause) {
  const std::string rate = cause.runs == 0 ? "seen once, and not run again"
                                           : fmt::format("{}repeats in {} of {}", cause.flaky() ? "flaky: " : "",
                                                         cause.failures, base::counted(cause.runs, "run"));
  return cause.shrunk ? rate : rate + "; not shrunk";
}

std::string file_text(const Cause& cause, script::Tree tree) {
  tree.summary = fmt::format("Breaks {}{}.", cause.finding.rule->id, cause.flaky() ? ", " + repeatability(cause) : "");
  if (cause.trigger.profile() == conversation::Profile::robust)
    tree.commands.insert(tree.commands.begin(), script::command("profile robust"));
  return text_of(tree);
}

std::string on_one_line(const script::Tree& tree) {
  constexpr std::size_t room = 100;
  const std::string text = text_of(tree);
  std::vector<std::string_view> lines = base::split_lines(text);
  for (std::string_view& line : lines) line.remove_prefix(line.find_first_not_of(' '));
  const std::string all = fmt::to_string(fmt::join(lines, "; "));
  return all.size() <= room ? all : all.substr(0, room) + "...";
}

// Why a search that found nothing would prove nothing. Empty if there is no such reason.
std::string doubt_about(const SearchTally& tally) {
  if (tally.interrupted) return "interrupted";
  if (tally.judged > tally.unjudged) return "";
  if (tally.unjudged == 0) return "the time was too short for any conversation";
  return fmt::format("only {} of {} reached a verdict; of the last one that did not: {}", tally.judged,
                     base::counted(tally.judged + tally.unjudged, "conversation"), tally.reason);
}

std::vector<std::string> with_word(std::vector<std::string> words, std::string last) {
  words.push_back(std::move(last));
  return words;
}

class FuzzReport {
 public:
  FuzzReport(const Side& side, const FuzzOptions& options)
      : side_(side),
        options_(options),
        run_{.tested = base::shell_command(options.command),
             .timeout_scale = options.search.settings.timeout_scale,
             .known = report::load_known_failures(options.known_failures)},
        folder_(options.out),
        files_(options.reports, options.command, options.known_failures) {
    // A search that does not come upon a failure has not shown that it is gone.
    for (report::KnownFailure& entry : run_.known.entries) entry.flaky = true;
  }

  void add(const Cause& cause) {
    const std::string text = file_text(cause, side_.script_of(cause.commands));
    nlohmann::ordered_json& details = details_.emplace_back();
    details = {{"script", nullptr},      {"script_text", text}, {"shrunk", cause.shrunk},
               {"flaky", cause.flaky()}, {"runs", cause.runs},  {"failures", cause.failures}};
    std::string script;  // as the shell reads it
    std::string trouble;
    try {
      const std::string path = folder_.save(cause.name(), text);
      details["script"] = base::printable(path);
      script = base::shell_command(with_word({}, path));
    } catch (const std::system_error& error) {
      script = fmt::format("<({})", base::shell_command(with_word({"printf", "%s"}, text)));
      trouble = fmt::format("  {}; its `again` command holds the whole script\n", base::printable(error.what()));
    }
    const bool must = cause.finding.level == rules::Level::must;
    causes_.push_back(cause);
    run_.cases.push_back({"fuzz/" + cause.name(),
                          cause.trigger.profile(),
                          "",
                          fmt::format("{} --script {} {}", base::shell_command(options_.again.before), script,
                                      base::shell_command(options_.again.after)),
                          {must ? Verdict::fail : Verdict::pass, {}, {cause.finding}}});
    const report::CaseResult& result = run_.cases.back();
    print(fmt::format("{} {} ({})\n{}", run_.is_known(result, cause.finding) ? "known" : "found", result.id,
                      repeatability(cause), trouble));
  }

  void show_progress(const SearchTally& tally) {
    const auto seconds = (base::now() - start_) / std::chrono::seconds(1);
    if (std::exchange(shown_at_, seconds) == seconds) return;
    progress_.show(fmt::format("[{} s] {}, {}", seconds, base::counted(tally.judged, "conversation"),
                               base::counted(causes_.size(), "finding")));
  }

  void print(std::string_view text) const {
    progress_.clear();
    report::print_now(text);
  }

  // The search is a case too, so that a run which judged little, or was cut short, cannot pass.
  report::ExitStatus finish(const SearchTally& tally, const std::string& doubt) {
    run_.duration = base::now() - start_;
    run_.cases.push_back({.id = "fuzz/search",
                          .profile = conversation::Profile::robust,
                          .outcome = {doubt.empty() ? Verdict::pass : Verdict::inconclusive, doubt, {}, tally.client},
                          .duration = run_.duration});
    for (const std::vector<std::size_t>& group : group_into_defects(causes_)) {
      const Cause& clearest = causes_[group.front()];
      const bool ordinary =
          clearest.trigger.theme().empty() && !clearest.trigger.empty() && harms_program(clearest.finding);
      const std::string when = ordinary ? "it meets " + clearest.trigger.name() : std::string(clearest.trigger.theme());
      report::Defect& defect = run_.defects.emplace_back(report::title_of(clearest.finding, when));
      for (const std::size_t index : group) defect.sightings.push_back({index, 0});
      defect.notes.push_back(
          fmt::format("script: {} ({})", on_one_line(side_.script_of(clearest.commands)), repeatability(clearest)));
    }
    report::sort_gravest_first(run_.defects, run_);
    // The files may be on a full disk, so the terminal comes first.
    print(summary_of(tally));
    files_.write(run_, [&](nlohmann::ordered_json& json) { complete(json, tally); });
    return run_.exit_status();
  }

 private:
  std::string summary_of(const SearchTally& tally) const {
    std::string text = '\n' + report::defects_text(run_, report::wants_colour());
    text += fmt::format("{} judged and {} more to shrink failures, in {} with seed {}\n",
                        base::counted(tally.judged, "conversation"), tally.shrinking,
                        base::duration_text(run_.duration), options_.search.seed);
    // A few always end so, by the luck of the draw. Only with many does the reason say something of the program.
    if (tally.unjudged != 0 && tally.judged > tally.unjudged) {
      text += fmt::format(
          "{} had no verdict{}\n", tally.unjudged,
          10 * tally.unjudged > tally.judged ? ", the last because " + base::printable_block(tally.reason) : "");
    }
    if (tally.unexamined != 0) {
      text += fmt::format("{} not examined for lack of time; a longer run may tell more causes apart\n",
                          base::counted(tally.unexamined, "failure"));
    }
    return text + (causes_.empty() ? "nothing found" : run_.defect_tally()) + '\n';
  }

  void complete(nlohmann::ordered_json& json, const SearchTally& tally) const {
    // A search is no certificate.
    json.erase("profiles");
    json.erase("stale_known_failures");
    // The seed is text: JSON's numbers lose the low bits of a large one.
    json["seed"] = fmt::to_string(options_.search.seed);
    json["conversations"] = {{"judged", tally.judged}, {"unjudged", tally.unjudged}, {"shrinking", tally.shrinking}};
    json["unexamined_failures"] = tally.unexamined;
    for (std::size_t index = 0; index < details_.size(); ++index) json["findings"][index].update(details_[index]);
  }

  const Side& side_;
  const FuzzOptions& options_;
  report::Run run_;
  ScriptFolder folder_;
  report::ReportFiles files_;
  std::vector<Cause> causes_;                    // one for each case
  std::vector<nlohmann::ordered_json> details_;  // the same
  report::Progress progress_;
  Time start_ = base::now();
  std::int64_t shown_at_ = 0;
};

}  // namespace

report::ExitStatus fuzz(Side& side, const Converse& converse, const FuzzOptions& options,
                        const base::Cancellation& cancellation) {
  FuzzReport report(side, options);
  report.print(
      fmt::format("Fuzzing for {} with seed {}\n", base::duration_text(options.search.duration), options.search.seed));
  SearchTally tally;
  std::string doubt;
  try {
    const SearchListener listener{std::bind_front(&FuzzReport::add, &report),
                                  [&](const SearchTally& so_far) { report.show_progress(tally = so_far); }};
    tally = search(side, converse, options.search, listener, cancellation);
    doubt = doubt_about(tally);
  } catch (const std::exception& error) {
    doubt = error.what();
  }
  return report.finish(tally, doubt);
}

}  // namespace pipespec::search
