// The ways to make a script smaller or plainer. They follow from the language's table, so they suit any command.
#pragma once

#include "search/side.h"

namespace pipespec::search {

// An edit need not be a valid script.
using Edits = std::vector<script::Commands>;

// Those with commands left out or taken out of their block, the shortest first.
Edits shorter_scripts(const script::Commands& commands);
// Those in which one command has a plainer argument, one argument less, or a stand-in.
Edits plainer_scripts(const script::Commands& commands, const Side& side);
// Those in which one command, at any depth, is replaced by one of its `alternatives`.
Edits scripts_with(const script::Commands& commands,
                   const std::function<script::Commands(const script::Command&)>& alternatives);

}  // namespace pipespec::search
