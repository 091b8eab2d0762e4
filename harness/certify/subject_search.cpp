#include "certify/subject_search.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>
#include <numeric>

#include "generate/shrink.h"
#include "subject/meters.h"

namespace pipespec::certify {
namespace {

using End = ChildResult::End;
using Role = subject::Property::Role;
using Inputs = std::vector<std::size_t>;

// A few deaths show whether other rules are broken too. More would only take time.
constexpr std::size_t most_children = 10;
// The share of the patience that is left for a subject that has hung, and for an attempt to shrink a hang.
constexpr int after_a_hang = 4, while_shrinking = 100;
// Each attempt is a new process, and one that we must kill is dearer still.
constexpr std::size_t shrink_attempts = 400, slow_shrink_attempts = 30;

// Such as "libcodec.so+0x12ab", for addr2line: the innermost frame in the subject's own library.
std::optional<std::string> crash_site(const subject::Subject& subject, std::span<void* const> stack) {
  Dl_info library{};
  Dl_info ours{};
  if (stack.empty() || dladdr(subject.table().name, &library) == 0 || dladdr(stack.front(), &ours) == 0) return {};
  for (void* const frame : stack) {
    Dl_info place{};
    if (dladdr(frame, &place) == 0 || place.dli_fbase != library.dli_fbase || place.dli_fbase == ours.dli_fbase)
      continue;
    return fmt::format("{}+{:#x}", std::filesystem::path(place.dli_fname).filename().string(),
                       static_cast<char*>(frame) - static_cast<char*>(place.dli_fbase));
  }
  return {};
}

// What a shrunk input still has that the simplest has not. Code that several kinds share fails on the same thing.
std::vector<std::string> triggers_in(const subject::Trial& trial) {
  std::vector<std::string> triggers;
  const auto add = [&](ByteOrder order, const std::optional<subject::Edge>& edge, std::size_t size) {
    if (order == ByteOrder::big) triggers.emplace_back("big-endian");
    if (edge && edge->value > 2) triggers.push_back(fmt::format("{} {}", std::to_underlying(edge->kind), edge->value));
    if (size > 512) triggers.push_back(fmt::format("size {}", std::bit_floor(size + 64)));
  };
  if (const auto* one = std::get_if<subject::Decoding>(&trial))
    add(one->input.order, one->edge, one->input.body.size());
  if (const auto* one = std::get_if<subject::Encoding>(&trial)) add(one->order, one->edge, encoded_size(one->value));
  return triggers;
}

class Search {
 public:
  Search(const subject::Subject& subject, const subject::Property& property, const SearchOptions& options)
      : subject_(subject), property_(property), options_(options) {}

  SearchResult run() && {
    const std::size_t inputs = property_.inputs();
    for (std::size_t next = 0, children = 0; next < inputs && children < most_children; ++children) {
      ChildLimits limits = this->limits();
      limits.stops_at_a_must = property_.role == Role::measure || property_.role == Role::sequence;
      auto try_input = [this, is_slow = false](std::size_t input) mutable {
        if (is_slow) return subject::not_judged();
        if (property_.random_inputs != 0) return check(subject_, trial(input));
        // Lists that grow: if one is slow, the next would be taken for a hang. The cost has a property of its own.
        const Duration start = subject::cpu_time();
        subject::Outcome outcome = check(subject_, trial(input));
        is_slow = subject::cpu_time() - start > options_.limits.patience / 8;
        return outcome;
      };
      const ChildResult batch = run_in_child(try_input, next, inputs, limits);
      if (batch.end == End::hung) *options_.has_hung = true;
      const bool killed = batch.end == End::hung || batch.end == End::too_large;
      result_.judged += batch.judged;
      for (const TrialFinding& found : batch.findings) {
        if (std::ranges::count(result_.findings, found.finding.rule, &rules::Finding::rule) == 0)
          examine(found, next, killed && &found == &batch.findings.back());
      }
      if (killed || (limits.stops_at_a_must && subject::breaks_a_must({result_.findings}))) break;
      // In a sweep, the inputs after a fatal one are much like it.
      next = batch.next + (batch.next < property_.sweep.count ? (property_.sweep.count - batch.next) / 2 : 0);
      if (children >= most_children / 2) next = std::max(next, property_.sweep.count);
    }
    return std::move(result_);
  }

 private:
  subject::Trial trial(std::size_t input) const { return property_.trial_of(input, options_.seed); }

  ChildLimits limits() const {
    ChildLimits limits = options_.limits;
    if (*options_.has_hung) limits.patience /= after_a_hang;
    return limits;
  }

  // In a child of its own, so that no other input has a part in it.
  std::optional<TrialFinding> breaks(const subject::Trial& trial, rules::RuleId rule, ChildLimits limits) const {
    for (TrialFinding& found :
         run_in_child([&](std::size_t) { return check(subject_, trial); }, 0, 1, limits).findings) {
      if (found.finding.rule == rule) return std::move(found);
    }
    return std::nullopt;
  }

  bool last_breaks(const Inputs& inputs, rules::RuleId rule) const {
    const auto try_one = [&](std::size_t index) {
      subject::Outcome outcome = check(subject_, trial(inputs[index]));
      return index + 1 == inputs.size() ? outcome : subject::Outcome{};
    };
    return std::ranges::any_of(run_in_child(try_one, 0, inputs.size(), limits()).findings,
                               [&](const TrialFinding& found) { return found.finding.rule == rule; });
  }

  // `found` came in a child that started with the input `first`.
  void examine(TrialFinding found, std::size_t first, bool killed) {
    const rules::RuleId rule = found.finding.rule;
    subject::Trial shown = trial(found.trial);
    Symptom symptom{part_of(shown), property_.role, killed};
    std::string history;
    const auto plain = plainer(shown);
    // A measure is too dear to take again, and the threads' is a matter of chance.
    const bool is_alone = property_.role == Role::measure || found.trial == first || breaks(shown, rule, limits());
    if ((plain && (found.finding.ending || killed) && breaks(*plain, rule, limits())) ||
        (property_.role == Role::sequence && is_alone)) {
      result_.left_to_others += found.finding.level == rules::Level::must ? 1 : 0;
      return;
    }
    if (!is_alone) {
      symptom.needs_earlier_calls = true;
      history = describe_history(first, found.trial, rule);
      if (property_.role == Role::sequence && !found.finding.ending && !killed) {
        found.finding.rule = "survival.calls-independent";
        found.finding.level = rules::Level::must;
      }
    } else if (property_.vectors == 0 && property_.role != Role::measure) {
      subject::Trial smallest = shrunk(found.trial, rule, killed);
      if (auto again = breaks(smallest, rule, limits())) {
        if (!killed) found = std::move(*again);
        shown = std::move(smallest);
        symptom.triggers = triggers_in(shown);
      }
    }
    if (const auto site = crash_site(subject_, found.stack)) {
      found.finding.message += ", at " + *site;
      symptom.triggers.push_back(*site);
    }
    found.finding.message += '\n' + describe(shown) + history;
    result_.findings.push_back(std::move(found.finding));
    result_.symptoms.push_back(std::move(symptom));
  }

  subject::Trial shrunk(std::size_t input, rules::RuleId rule, bool killed) const {
    ChildLimits hurried = options_.limits;
    if (killed) hurried.patience /= while_shrinking;
    const generate::Tape tape = generate::shrink(
        property_.tape_of(input, options_.seed),
        [&](generate::Choices& choices) { return breaks(property_.draw(choices), rule, hurried).has_value(); },
        killed ? slow_shrink_attempts : shrink_attempts);
    generate::Choices choices = generate::Choices::from_tape(tape);
    return property_.draw(choices);
  }

  // Which of the inputs before `last` it takes for that one to fail.
  std::string describe_history(std::size_t first, std::size_t last, rules::RuleId rule) const {
    const auto fails_after = [&](std::size_t count) {
      Inputs inputs(count + 1);
      std::iota(inputs.begin(), inputs.end(), last - count);
      return last_breaks(inputs, rule);
    };
    std::size_t too_few = 0;
    std::size_t enough = 1;
    for (; !fails_after(enough); enough = std::min(4 * enough, last - first)) {
      if (enough == last - first) return "\nthis did not happen again in a new process, so chance had a part in it";
      too_few = enough;
    }
    while (enough - too_few > 1) {
      const std::size_t middle = std::midpoint(too_few, enough);
      (fails_after(middle) ? enough : too_few) = middle;
    }
    const bool one_is_enough = enough == 1 || last_breaks({last - enough, last}, rule);
    const subject::Trial earlier = trial(last - enough);
    return fmt::format("\nby itself this input passes; it fails after {} the {}:\n{}",
                       one_is_enough ? "this one to" : fmt::format("{} others, the first of them to", enough),
                       part_of(earlier).name(), describe(earlier));
  }

  const subject::Subject& subject_;
  const subject::Property& property_;
  const SearchOptions& options_;
  SearchResult result_;
};

}  // namespace

SearchResult search(const subject::Subject& subject, const subject::Property& property, const SearchOptions& options) {
  return Search(subject, property, options).run();
}

}  // namespace pipespec::certify
