// Lets an ordinary pipespec certify a subject that was built with a sanitizer.
#pragma once

#include <string>

namespace pipespec::certify {

// A sanitizer's runtime and options must be there from a process's start. If `library` needs them, this starts
// pipespec's own command line again with it, and does not return. Call it before any thread is started. Throws
// std::runtime_error.
void restart_with_sanitizer_of(const std::string& library);

}  // namespace pipespec::certify
