// Any text gives a script or a located error, however its lines end. Our client breaks no rule under any script.
#include "oracles.h"
#include "script/tree.h"

namespace pipespec::fuzz {
namespace {

// A few words can ask for a million steps or many megabytes.
bool is_quick(const script::Script& script) {
  std::uint64_t runs = 1;
  for (const script::Step& step : script.steps) {
    if (const auto* repeat = std::get_if<script::step::Repeat>(&step.action)) runs *= repeat->count;
    if (runs > 16) return false;
    const auto* send = std::get_if<script::step::Send>(&step.action);
    if (send == nullptr) continue;
    for (const script::step::Datum& datum : send->data) {
      if (const auto* fill = std::get_if<script::step::Fill>(&datum); fill && fill->count > 4096) return false;
    }
  }
  return true;
}

// A script whose summary is the name of a mutant meets that, in place of our client.
std::string transcript_of(const script::Script& script) {
  const auto mutant = std::ranges::find(all_mutants(), script.summary, &mutants::Mutant::name);
  return check_run(script, mutant != all_mutants().end() ? &*mutant : nullptr);
}

void fuzz_script(Bytes input) {
  const std::string_view text = as_text(input);
  const auto script = script::parse_script(text);
  if (!script) require_located(script.error(), text);
  if (const auto tree = script::parse_tree(text))
    require(script::parse_tree(text_of(*tree)) == *tree, "printed-script-reads-back");
  const bool run = script && script->plays == wire::Sender::host && is_quick(*script);
  const std::string transcript = run ? transcript_of(*script) : "";

  const auto saved = as_saved_on_windows(text);
  if (!saved) return;
  const auto again = script::parse_script(*saved);
  if (!script || !again)
    return require(!script && !again && script.error().in("") == again.error().in(""), "line-ends-change-nothing");
  require(again->summary == script->summary && (!run || transcript_of(*again) == transcript),
          "line-ends-change-nothing");
}

const Registration script_target({.name = "script", .format = Format::script, .run = fuzz_script, .max_size = 512});

}  // namespace
}  // namespace pipespec::fuzz
