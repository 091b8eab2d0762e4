// The made-up program inside the reference client, whether that runs on a socket or in memory.
#pragma once

#include "client/profiler.h"

namespace pipespec::client {

// Has one of everything that a directory may hold: devices, counter sets, a counter for each core, one without units,
// uid 0, and gaps between uids.
const Registry& reference_registry();

class ReferenceProgram {
 public:
  static constexpr std::chrono::milliseconds job_interval{10};

  // Declares the timeline's structure.
  explicit ReferenceProgram(Profiler& profiler);

  // One inference: it moves the counters, and has a start and an end on the timeline.
  void run_job();

 private:
  Profiler& profiler_;
  wire::Guid network_;
  wire::Guid start_;
  wire::Guid end_;
  std::uint32_t jobs_ = 0;
};

}  // namespace pipespec::client
