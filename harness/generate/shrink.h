// Shrinks a failing input by editing the choices that made it, so no generator needs a shrinker of its own.
#pragma once

#include <functional>

#include "generate/choices.h"

namespace pipespec::generate {

// `fails` draws an input from the choices and says whether it still fails; it is called at most `attempts` times.
// Returns the simplest tape that failed, or `tape` if that one does not fail.
Tape shrink(Tape tape, const std::function<bool(Choices&)>& fails, std::size_t attempts = 2000);

// For a shrinker with a search of its own, such as RapidCheck's: the tapes one edit away from what `choices` made,
// boldest first. One of them is a step forward only if what it makes is_simpler().
std::vector<Tape> edits_of(const Choices& choices);
bool is_simpler(const Tape& one, const Tape& other);

}  // namespace pipespec::generate
