// The copy of a program that is left alone after the handshake. The others are judged against its baseline.
#pragma once

#include <mutex>
#include <thread>

#include "base/cancellation.h"
#include "host/session.h"
#include "live/program_probe.h"

namespace pipespec::live {

// Several threads may use it at once.
class ControlCopy {
 public:
  // Runs one copy, sampled, with a peer that stays quiet for this long or until the cancellation, if there is one.
  using Run = std::function<void(Duration, const host::Observer&, const base::Cancellation*)>;

  explicit ControlCopy(Run run) : run_(std::move(run)) {}
  ControlCopy(const ControlCopy&) = delete;
  ControlCopy& operator=(const ControlCopy&) = delete;
  ~ControlCopy() { stop(); }

  const SharedBaseline& baseline() const { return baseline_; }

  // Starts it beside the cases, unless it runs or has been measured alone. It goes first, so that it is the older and
  // gets any device that there is only one of.
  void run_beside();
  // For a program whose copies get in each other's way. Only the first call runs it.
  void run_alone(Duration length);
  bool running() const;
  void stop();

 private:
  Run run_;
  SharedBaseline baseline_;
  mutable std::mutex mutex_;
  std::optional<base::Cancellation> stopping_;
  std::jthread thread_;
  bool measured_alone_ = false;
};

// Whether the script lasts long enough for the watch on the program to show anything.
bool watches_program(const script::Script& script);

}  // namespace pipespec::live
