// Takes one failing script to its cause: shrinks it, finds what in it matters, and measures how often it fails.
#pragma once

#include <stop_token>

#include "live/live_client.h"
#include "search/cause.h"
#include "search/plan.h"

namespace pipespec::search {

// Runs a script against a fresh client. Called from several threads.
using Converse = std::function<rules::Outcome(const script::Script&, const host::Observer&)>;

struct ExaminationTools {
  Converse converse;
  rules::Settings settings;
  rules::Status client;
  std::size_t width = 1;  // conversations at a time
  // Whether a script has a trigger that is known to kill. Shrinking must not slide into one.
  std::function<bool(std::span<const Act>)> known_to_kill;
  // Whether a failure that is hard to repeat has been reported, so that shrinking it would be wasted.
  std::function<bool(const Cause&)> reported;
  std::stop_token stop_shrinking;
  std::stop_token stop;
};

// `lines` broke the finding's rule once, and end with a watch. When it is stopped it returns what it has. Returns
// nothing if the failure turns out to be one that is known.
std::optional<Cause> examine(const rules::Finding& finding, Lines lines, const ExaminationTools& tools);

}  // namespace pipespec::search
