// The end of a program whose conversation is over.
#pragma once

#include "live/loop.h"
#include "process/program.h"

namespace pipespec::live {

// Asks it to end, and throws away what it sends until it has: it may flush its packets before it removes its lock file.
// False if it still runs after `longest`.
bool see_out(process::Program& program, Loop& loop, Duration longest);

}  // namespace pipespec::live
