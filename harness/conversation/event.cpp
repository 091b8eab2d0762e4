#include "conversation/event.h"

#include <fmt/format.h>

#include "base/text.h"

namespace pipespec::conversation {

std::string describe(const Event& event) {
  using enum EventKind;
  switch (event.kind) {
    case connected: return "connects";
    case refused: return "takes no connection for " + base::duration_text(Duration(event.amount));
    case stalled: return "stops reading";
    case resumed: return "reads again";
    case filled:
      if (event.amount == 0) return "has a full socket";
      return event.amount == 0 ? "may have had a full socket"
                               : "is not read for " + base::duration_text(Duration(event.amount));
    case shut_read: return "shuts down its reading side";
    case shut_write: return "shuts down its writing side";
    case hung_up: return "hangs up";
    case deadline: return "stops waiting";
    case outgrew: return fmt::format("passes the memory limit of {} MiB", event.amount);
    case ended: return describe(event.ending);
    default: return {};
  }
}

}  // namespace pipespec::conversation
