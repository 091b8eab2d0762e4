// Looks at all of a program's processes from outside, through /proc.
#pragma once

#include <map>
#include <optional>

#include "conversation/sample.h"
#include "process/family.h"

namespace pipespec::process {

class Sampler {
 public:
  // Empty if none of its processes can be seen. `main` is the process that speaks the protocol.
  std::optional<conversation::Sample> take(Family& family, pid_t main);

 private:
  conversation::ThreadSample look_at(pid_t process, pid_t id) const;

  std::map<std::int64_t, conversation::ThreadSample> last_;
};

}  // namespace pipespec::process
