// Generates what several clients do to a host, by turns.
#pragma once

#include "generate/choices.h"
#include "script/tree.h"

namespace pipespec::generate {

// The moves of a script that plays clients. Whichever of them are left out, the rest is valid.
std::vector<script::Commands> clients(Choices& choices);

}  // namespace pipespec::generate
