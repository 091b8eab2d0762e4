// A sanitizer that came with the subject sees our accesses only where they are calls into the C library.
#pragma once

#include <cstring>

namespace pipespec::subject {

inline void* (*volatile const copy_visibly)(void*, const void*, std::size_t) = std::memcpy;

}  // namespace pipespec::subject
