// Makes a target's first inputs from real streams, transcripts, scripts and files of known failures.
#pragma once

#include "target.h"

namespace pipespec::fuzz {

// `name` tells a script (*.pipe) and known failures (*.txt) from the others. No seed is longer than the target takes.
std::vector<ByteVector> seeds_from(const Target& target, std::string_view name, std::string_view content);

}  // namespace pipespec::fuzz
