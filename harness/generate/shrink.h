// Shrinks a failing input by editing the choices that made it, so no generator needs a shrinker of its own.
#pragma once

#include <functional>

#include "generate/choices.h"

namespace pipespec::generate {

// `fails` draws an input from the choices and says whether it still fails; it is called at most `attempts` times.
// Returns the simplest tape that failed, or `tape` if that one does not fail.
Tape shrink(Tape tape, const std::function<bool(Choices&)>& fails, std::size_t attempts = 2000);

}  // namespace pipespec::generate
