// The cases for a host whose bytes nobody would write by hand: unusual layouts, recordings, and damage to every word.
#pragma once

#include <span>
#include <string>

namespace pipespec::certify {

struct MadeCase {
  std::string id;
  std::string text;  // a script
};

std::span<const MadeCase> made_cases();

}  // namespace pipespec::certify
