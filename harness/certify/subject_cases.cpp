#include "certify/subject_cases.h"

#include <fmt/format.h>

#include <cmath>
#include <thread>

#include "base/text.h"
#include "certify/subject_sanitizer.h"
#include "rules/checker.h"
#include "subject/meters.h"
#include "subject/witness.h"

namespace pipespec::certify {
namespace {

std::string summary_of(const subject::Property& property) {
  using enum subject::Property::Role;
  const std::string_view claim =
      property.role == sequence ? "No answer depends on the calls before it" : claim_of(property.trial_of(0, 0));
  return fmt::format("{} ({} input{})", claim, property.inputs(), property.inputs() == 1 ? "" : "s");
}

std::string command_for(const subject::Property& property, const SubjectOptions& options) {
  std::vector<std::string> words{options.own_name, "certify", "--subject", options.library, "--filter", property.id};
  if (options.seed != 0) words.insert(words.end(), {"--seed", fmt::to_string(options.seed)});
  if (options.timeout_scale != 1) words.insert(words.end(), {"--timeout-scale", fmt::to_string(options.timeout_scale)});
  return base::shell_command(words);
}

rules::Outcome outcome_of(SearchResult result, const subject::Property& property) {
  using enum conversation::Verdict;
  if (any_must(result.findings)) return {fail, "", std::move(result.findings)};
  if (result.left_to_others != 0)
    return {skip, "some inputs fail by themselves, which another case reports", std::move(result.findings)};
  if (result.judged == 0) {
    const bool is_hidden = property.role == subject::Property::Role::measure && subject::runs_under_sanitizer();
    return {skip, is_hidden ? "cost is not judged under a sanitizer" : "the subject handled none of the inputs"};
  }
  // A mixture has inputs for operations that the subject may lack.
  const bool is_partial = result.judged < property.inputs() && property.sources.empty();
  return {pass, is_partial ? fmt::format("judged on {} of {} inputs", result.judged, property.inputs()) : "",
          std::move(result.findings)};
}

}  // namespace

subject::Subject load_subject(const std::string& library) {
  restart_with_sanitizer_of(library);
  const auto load = [&](std::size_t) {
    try {
      const subject::Crossing crossing;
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
                                const base::Cancellation& cancellation, Symptoms* symptoms) {
  const SearchOptions search_options{
      options.seed, {rules::Settings{.timeout_scale = options.timeout_scale}.patience(), &cancellation}};
  std::vector<Case> cases;
  for (const subject::Property& property : subject::all_properties()) {
    cases.push_back({property.id, property.sends_nonsense ? conversation::Profile::robust : conversation::Profile::core,
                     summary_of(property), command_for(property, options),
                     [subject, property, search_options, kept = symptoms ? &(*symptoms)[property.id] : nullptr] {
                       if (!property.applies_to(subject))
                         return rules::Outcome{conversation::Verdict::skip, "the subject lacks this operation"};
                       SearchResult result = search(subject, property, search_options);
                       if (kept != nullptr) *kept = std::move(result.symptoms);
                       return outcome_of(std::move(result), property);
                     }});
  }
  return cases;
}

report::ExitStatus certify_subject(const SubjectOptions& subject, CertifyOptions options,
                                   const base::Cancellation& cancellation) {
  Symptoms symptoms;
  std::vector<Case> cases = subject_cases(load_subject(subject.library), subject, cancellation, &symptoms);
  options.find_defects = [&](const report::Run& run) { return subject_defects(run, symptoms); };
  // Unlike a client's cases, these keep a core busy.
  options.jobs = std::min<std::size_t>(options.jobs, std::max(std::thread::hardware_concurrency(), 1U));
  // A sanitizer cannot follow a fork from a process that has threads.
  if (subject::runs_under_sanitizer()) options.jobs = 1;
  options.inputs.push_back(subject.library);
  const report::Run run{
      .tested = subject.library, .is_subject = true, .is_suite = true, .timeout_scale = subject.timeout_scale};
  return certify(std::move(cases), options, run, cancellation);
}

}  // namespace pipespec::certify
