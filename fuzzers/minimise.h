// Makes a failing input small. libFuzzer's own minimiser starts two programs for each byte that it may remove.
#pragma once

#include "target.h"

namespace pipespec::fuzz {

// Runs the target in child processes, for at most about ten seconds. The result fails with the same rule and case, or
// the same sanitizer summary, as `input`. A sanitizer should be told not to symbolize.
ByteVector minimise(const Target& target, ByteVector input);

}  // namespace pipespec::fuzz
