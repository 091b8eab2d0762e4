#include "certify/subject_cases.h"

#include <fmt/format.h>

#include <atomic>
#include <cmath>
#include <thread>

#include "base/text.h"
#include "certify/subject_search.h"
#include "rules/checker.h"

namespace pipespec::certify {
namespace {

std::string summary_of(const subject::Property& property) {
  const std::string_view claim = std::visit(
      Overloaded{[](const subject::Decoding&) { return "Each packet decodes to its value"; },
                 [](const subject::Damaged&) { return "A damaged packet gives an error or a value"; },
                 [](const subject::Encoding&) { return "What it writes breaks no rule and holds the value"; },
                 [](const subject::Cramped&) { return "With too little room it says so, and writes nothing past it"; },
                 [](const generate::BufferPlan&) { return "The buffer matches the model"; }},
      property.trial_of(0, 0));
  return fmt::format("{} ({} {} inputs)", claim, property.inputs(), property.vectors != 0 ? "recorded" : "generated");
}

std::string command_for(const subject::Property& property, const SubjectOptions& options) {
  std::vector<std::string> words{options.own_name, "certify", "--subject", options.library, "--filter", property.id};
  if (options.seed != 0) words.insert(words.end(), {"--seed", fmt::to_string(options.seed)});
  if (options.timeout_scale != 1) words.insert(words.end(), {"--timeout-scale", fmt::to_string(options.timeout_scale)});
  return base::shell_command(words);
}

rules::Outcome run_property(const subject::Subject& subject, const subject::Property& property,
                            const SearchOptions& options) {
  if (!property.applies_to(subject)) return {conversation::Verdict::skip, "the subject lacks this operation"};
  SearchResult result = search(subject, property, options);
  if (result.judged == 0) return {conversation::Verdict::skip, "no input was within the subject's limits"};
  if (any_must(result.findings)) return {conversation::Verdict::fail, "", std::move(result.findings)};
  return {conversation::Verdict::pass,
          result.judged < property.inputs() ? fmt::format("judged on {} of {} inputs", result.judged, property.inputs())
                                            : "",
          std::move(result.findings)};
}

}  // namespace

subject::Subject load_subject(const std::string& library) {
  const auto load = [&](std::size_t) {
    try {
      subject::Subject::load(library);
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it is thrown again below
    }
    return subject::Outcome{};
  };
  const ChildResult trial = run_in_child(load, 0, 1, {.patience = std::chrono::seconds(60)});
  if (!trial.findings.empty()) {
    const rules::Finding& death = trial.findings.front().finding;
    throw std::runtime_error(fmt::format(
        "{} while it was being loaded{}", death.message,
        death.ending && !death.ending->output.empty() ? ":\n" + base::printable_block(death.ending->output) : ""));
  }
  return subject::Subject::load(library);
}

std::vector<Case> subject_cases(const subject::Subject& subject, const SubjectOptions& options,
                                const base::Cancellation& cancellation) {
  const SearchOptions search_options{
      options.seed, {rules::Settings{.timeout_scale = options.timeout_scale}.patience(), &cancellation}};
  std::vector<Case> cases;
  for (const subject::Property& property : subject::all_properties()) {
    cases.push_back({property.id, property.sends_nonsense ? conversation::Profile::robust : conversation::Profile::core,
                     summary_of(property), command_for(property, options),
                     [subject, property, search_options] { return run_property(subject, property, search_options); }});
  }
  return cases;
}

report::ExitStatus certify_subject(const SubjectOptions& subject, CertifyOptions options,
                                   const base::Cancellation& cancellation) {
  if (std::isnan(subject.timeout_scale)) throw std::runtime_error("a timeout is not a number");
  std::vector<Case> cases = subject_cases(load_subject(subject.library), subject, cancellation);
  std::atomic<bool> judged = false;
  for (Case& one : cases) {
    one.run = [&judged, run = std::move(one.run)] {
      rules::Outcome outcome = run();
      if (outcome.verdict != conversation::Verdict::skip) judged = true;
      return outcome;
    };
  }
  // Unlike a client's cases, these keep a core busy.
  options.jobs = std::min<std::size_t>(options.jobs, std::max(std::thread::hardware_concurrency(), 1U));
  options.inputs.push_back(subject.library);
  const report::Run run{
      .tested = subject.library, .is_subject = true, .is_suite = true, .timeout_scale = subject.timeout_scale};
  const report::ExitStatus status = certify(std::move(cases), options, run, cancellation);
  if (!judged) throw std::runtime_error("every case was skipped, so there is no verdict");
  return status;
}

}  // namespace pipespec::certify
