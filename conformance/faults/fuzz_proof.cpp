// Holds `pipespec fuzz`'s conversations with every mutant, in memory. They must catch each planted fault, and blame no
// legal variant. It is a program and not a test, because it needs an optimised build.
// Usage: pipespec-fuzz-proof [SEED]
#include <fmt/format.h>

#include "host/in_memory.h"
#include "mutant.h"
#include "search/plan.h"

namespace {

using namespace pipespec;

constexpr std::size_t for_a_fault = 3000;
constexpr std::size_t for_a_variant = 300;

// The number of the first conversation that fails the mutant, or shows the `should` rule that it breaks.
std::optional<std::size_t> first_to_catch(const mutants::Mutant& mutant, std::span<const script::Script> scripts) {
  const auto catches = [&](const rules::Finding& finding) {
    return finding.level == rules::Level::must ||
           (finding.rule->id == mutant.rule && finding.level == finding.rule->level);
  };
  for (std::size_t number = 0; number < scripts.size(); ++number) {
    const rules::Outcome outcome =
        host::run_in_memory(scripts[number], *make_peer(mutant), {}, {.time = std::chrono::seconds(12)});
    if (std::ranges::any_of(outcome.findings, catches)) return number;
  }
  return std::nullopt;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::uint64_t seed = argc > 1 ? std::stoull(argv[1]) : 1;
  std::vector<script::Script> scripts;
  while (scripts.size() < for_a_fault) scripts.push_back(search::draw_plan(seed, scripts.size(), {}).script());

  bool wrong = false;
  std::vector<std::size_t> needed;
  for (const mutants::Mutant& mutant : mutants::all_mutants()) {
    const auto number =
        first_to_catch(mutant, std::span(scripts).first(mutant.is_legal() ? for_a_variant : for_a_fault));
    wrong |= mutant.is_legal() == number.has_value();
    if (mutant.is_legal() && number) {
      fmt::print("{} is legal, and is blamed by:\n{}", mutant.name,
                 search::join_lines(search::draw_plan(seed, *number, {}).lines()));
    } else if (!mutant.is_legal()) {
      needed.push_back(number.value_or(for_a_fault) + 1);
      if (!number) fmt::print("{} is missed by {} conversations\n", mutant.name, for_a_fault);
    }
  }
  std::ranges::sort(needed);
  fmt::print("{} faults; conversations to catch half of them: {}, nine in ten: {}, all: {}\n", needed.size(),
             needed[needed.size() / 2], needed[needed.size() * 9 / 10], needed.back());
  return wrong ? 1 : 0;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 2;
}
