#pragma once

#include <string_view>

namespace pipespec::host {

// The one skip that is the machine's doing and not the program's, and so says nothing of a known failure.
inline constexpr std::string_view shared_listener_reason =
    "the host can stop listening only in a namespace of the program's own";

}  // namespace pipespec::host
