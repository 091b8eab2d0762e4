// Holds `pipespec fuzz`'s conversations with every mutant, in memory. It is a program and not a test, because it needs
// an optimised build.
// Usage: pipespec-fuzz-proof [SEED]            the conversations catch each planted fault, and blame no legal variant
//        pipespec-fuzz-proof SEED defects [N]  whole searches give one defect for a fault, and more for a pair; with N,
//                                              only every Nth fault is tried
#include <fmt/format.h>

#include "certify/script_cases.h"
#include "generate/choices.h"
#include "host/in_memory.h"
#include "mutant.h"
#include "report/terminal.h"
#include "search/client_side.h"
#include "search/search.h"
#include "search/sitting.h"

namespace {

using namespace pipespec;
using mutants::Mutant;

constexpr std::size_t for_a_fault = 3000;
constexpr std::size_t for_a_variant = 200;  // the last ones, since the first are the suite's, which has its own proof
constexpr std::size_t for_a_search = 400;

rules::Outcome converse(const Mutant& mutant, const script::Script& script, const search::Terms& terms = {}) {
  return host::run_in_memory(script, *make_peer(mutant), {.observer = search::observer_for(terms)},
                             {.time = std::chrono::seconds(30)});
}

// The fuzzer announces none, since a hundred copies that believe it would fill the machine.
bool needs_a_huge_length(const Mutant& fault) {
  static const auto suite = certify::conformance_suite();
  return std::ranges::any_of(suite,
                             [&](const auto& one) { return one.id == fault.caught_by && one.script.allow_huge; });
}

bool catches_every_fault(std::uint64_t seed) {
  const auto tree = [&](std::size_t number) {
    return search::ClientSide().script_of(commands_of(search::ClientSide().plan(seed, number)));
  };
  std::vector<script::Script> scripts;
  while (scripts.size() < for_a_fault) scripts.push_back(flatten(tree(scripts.size())).value());

  bool right = true;
  std::vector<std::size_t> needed;
  for (const Mutant& mutant : mutants::all_mutants()) {
    if (needs_a_huge_length(mutant)) continue;
    const auto shows = [&](const rules::Finding& finding) {
      return finding.level == rules::Level::must ||
             (finding.rule->id == mutant.rule && finding.level == finding.rule->level);
    };
    const std::size_t most = scripts.size();
    std::size_t number = mutant.is_legal() ? most - for_a_variant : 0;
    while (number < most && std::ranges::none_of(converse(mutant, scripts[number]).findings, shows)) ++number;
    if (!mutant.is_legal()) needed.push_back(number + 1);
    if (mutant.is_legal() == (number == most)) continue;
    right = false;
    if (!mutant.is_legal()) {
      fmt::print("{} is missed by {} conversations\n", mutant.name, most);
      continue;
    }
    const rules::Outcome outcome = converse(mutant, scripts[number]);
    fmt::print("{} is legal, and is blamed:\n{}{}", mutant.name,
               report::finding_text(*std::ranges::find_if(outcome.findings, shows)), text_of(tree(number)));
  }
  std::ranges::sort(needed);
  fmt::print("{} faults; conversations to catch half of them: {}, nine in ten: {}, all: {}\n", needed.size(),
             needed[needed.size() / 2], needed[needed.size() * 9 / 10], needed.back());
  return right;
}

struct Found {
  std::vector<search::Cause> causes;
  std::size_t defects;
};

Found search_in(const Mutant& mutant, std::uint64_t seed) {
  search::ClientSide side;
  std::vector<search::Cause> causes;
  search::search(
      side, [&](const script::Script& script, const search::Terms& terms) { return converse(mutant, script, terms); },
      {.seed = seed, .duration = std::chrono::hours(1), .conversations = for_a_search, .jobs = 1},
      {[&](const search::Cause& cause) { causes.push_back(cause); }}, base::Cancellation());
  return {causes, group_into_defects(causes).size()};
}

void show(std::string_view name, const Found& found) {
  fmt::print("{} gives {}:\n", name, found.defects);
  for (const search::Cause& cause : found.causes) fmt::print("  {}: {}\n", cause.name(), cause.trigger.name());
  static_cast<void>(std::fflush(stdout));
}

std::string_view area_of(const Mutant& fault) { return fault.caught_by.substr(0, fault.caught_by.find('/')); }

bool counts_defects(std::uint64_t seed, std::size_t stride) {
  const std::vector<Mutant> faults = mutants::planted_faults();
  auto choices = generate::Choices::from_seed(seed);
  std::size_t singles = 0;
  std::size_t as_one = 0;
  std::size_t merged = 0;
  for (std::size_t index = seed % stride; index < faults.size(); index += stride, ++singles) {
    const Mutant& fault = faults[index];
    const Found alone = search_in(fault, seed);
    alone.defects == 1 ? static_cast<void>(++as_one) : show(fault.name, alone);

    const Mutant* other = &fault;
    while (area_of(*other) == area_of(fault)) other = &faults[choices.up_to(faults.size() - 1)];
    const Found pair = search_in(both(fault, *other), seed);
    // One fault can keep the other from happening at all. Then there is one cause, and nothing that was merged.
    const auto has = [&](const Mutant& one) {
      return std::ranges::any_of(pair.causes,
                                 [&](const search::Cause& cause) { return cause.finding.rule->id == one.rule; });
    };
    if (pair.defects > 1) continue;
    const bool both_seen = pair.causes.size() > 1 && has(fault) && has(*other);
    merged += both_seen ? 1 : 0;
    show(fmt::format("{} {} with {}", both_seen ? "MERGED:" : "one is hidden:", fault.name, other->name), pair);
  }
  fmt::print("{} of {} faults give one defect; {} of as many pairs are merged\n", as_one, singles, merged);
  // Some faults break rules of several areas, and those are kept apart.
  return 10 * as_one >= 8 * singles && merged == 0;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::uint64_t seed = argc > 1 ? std::stoull(argv[1]) : 1;
  return (argc > 2 ? counts_defects(seed, argc > 3 ? std::max(std::stoul(argv[3]), 1UL) : 1)
                   : catches_every_fault(seed))
             ? 0
             : 1;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 2;
}
