// A program that is a client.
#pragma once

#include "process/proc.h"
#include "process/program.h"

namespace pipespec::process {

struct ClientProcess : Program {
  ClientProcess(Command command, bool isolate) : Program(std::move(command), {.isolate = isolate, .listen = true}) {}
};

}  // namespace pipespec::process
