// Memory between pages that cannot be touched, so that a stray access faults even in an uninstrumented subject.
#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "rules/catalogue.h"

namespace pipespec::subject {

// Pages are coarse, so only one end of a window can touch them. `odd` touches neither, and starts at an odd address.
enum class Guard : std::uint8_t { after, before, odd };

// The same memory at two addresses, which spares two system calls for each input.
struct InputWindow {
  MutableBytes ours;
  Bytes theirs;  // read-only
};

// Each thread has one window of each kind, which is valid until it asks for that kind again.
InputWindow input_window(std::size_t size, Guard guard);
MutableBytes output_window(std::size_t size);

struct Stray {
  enum class Kind : std::uint8_t { outside_input, outside_output, wrote_input };

  Kind kind;
  std::ptrdiff_t offset;  // from the start of the window
  std::size_t window_size;

  rules::RuleId rule() const;
  std::string describe() const;
};

// What an access to `address` was, if this thread's windows made it fault. For a signal handler.
std::optional<Stray> find_stray(const void* address);

}  // namespace pipespec::subject
