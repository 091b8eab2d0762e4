#include "certify/subject_search.h"

#include "generate/shrink.h"

namespace pipespec::certify {
namespace {

// A few deaths show whether other rules are broken too. More would only take time.
constexpr int most_deaths = 10;
// While shrinking a hang, an input that takes this share of the patience counts as one.
constexpr int hurry = 40;

class Search {
 public:
  Search(const subject::Subject& subject, const subject::Property& property, const SearchOptions& options)
      : subject_(subject), property_(property), options_(options) {}

  SearchResult run() const {
    SearchResult result;
    const auto try_input = [this](std::size_t input) {
      return check(subject_, property_.trial_of(input, options_.seed));
    };
    std::size_t next = 0;
    for (int deaths = 0; next < property_.inputs() && deaths < most_deaths; ++deaths) {
      const ChildResult batch = run_in_child(try_input, next, property_.inputs(), options_.limits);
      const bool killed = batch.end == ChildResult::End::killed;
      for (const TrialFinding& found : batch.findings) {
        if (std::ranges::count(result.findings, found.finding.rule, &rules::Finding::rule) == 0)
          result.findings.push_back(shrunk(found, killed && &found == &batch.findings.back()));
      }
      result.judged += batch.judged;
      next = killed ? property_.inputs() : batch.next;
    }
    return result;
  }

 private:
  // In a child of its own, so that no earlier input has a part in it.
  std::optional<rules::Finding> breaks(const subject::Trial& trial, rules::RuleId rule, ChildLimits limits) const {
    for (TrialFinding& found :
         run_in_child([&](std::size_t) { return check(subject_, trial); }, 0, 1, limits).findings) {
      if (found.finding.rule == rule) return std::move(found.finding);
    }
    return std::nullopt;
  }

  rules::Finding shrunk(const TrialFinding& found, bool is_slow) const {
    const rules::RuleId rule = found.finding.rule;
    const generate::Tape original = property_.tape_of(found.trial, options_.seed);
    ChildLimits limits = options_.limits;
    if (is_slow) limits.patience /= hurry;
    const auto fails = [&](generate::Choices& choices) {
      return breaks(property_.draw(choices), rule, limits).has_value();
    };
    const std::size_t attempts =
        is_slow ? std::min<std::size_t>(options_.shrink_attempts, 60) : options_.shrink_attempts;
    const generate::Tape tape = property_.vectors != 0 ? original : generate::shrink(original, fails, attempts);

    generate::Choices choices = generate::Choices::from_tape(tape);
    const subject::Trial smallest = property_.draw(choices);
    std::optional<rules::Finding> finding = breaks(smallest, rule, options_.limits);
    if (finding) {
      finding->message += "\n" + describe(smallest);
    } else {
      finding = found.finding;
      finding->message += "\n" + describe(property_.trial_of(found.trial, options_.seed)) +
                          "\nthis did not happen again in a new process, so earlier inputs or chance had a part in it";
    }
    return *finding;
  }

  const subject::Subject& subject_;
  const subject::Property& property_;
  const SearchOptions& options_;
};

}  // namespace

SearchResult search(const subject::Subject& subject, const subject::Property& property, const SearchOptions& options) {
  return Search(subject, property, options).run();
}

}  // namespace pipespec::certify
