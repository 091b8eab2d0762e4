// Small counter directories that stand for much, since offsets may lead to the same bytes again and again.
#pragma once

#include "base/bytes.h"

namespace pipespec::generate {

// The body's size grows as `n` does, and what it stands for grows faster. Not all of them are legal.
struct Amplifier {
  std::string_view name;  // follows n, as in "4096 counters that share one description"
  std::size_t most;       // the n at which it stands for some hundreds of megabytes
  ByteVector (*body)(std::size_t n, ByteOrder order);
};

std::span<const Amplifier> amplifiers();

}  // namespace pipespec::generate
