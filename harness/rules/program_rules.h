// The rules for the program behind the connections. They need samples of a real process, and a control copy of it.
#pragma once

#include "rules/rule.h"

namespace pipespec::rules {

// clang-format off
inline constexpr Rule program_rules[] = {
    {"survival.keeps-working", Level::must, Harmed::program, "The program freezes", "Whatever the host does, the program's own work goes on.", "a host that is slow, stopped or gone freezes the program, and any local process can be that host"},
    {"survival.cpu-bounded", Level::must, Harmed::program, "The program burns CPU", "With nothing asked of it, the program uses no more CPU than it does when left alone.", "the program loses a core to the protocol, and so does whatever is being measured"},
    {"survival.growth-bounded", Level::must, Harmed::program, "The program keeps growing", "The program's memory, threads and descriptors level off, however long its peer goes on.", "a long or repeated capture exhausts the program, or the machine"},
};
// clang-format on

}  // namespace pipespec::rules
