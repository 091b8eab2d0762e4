// Watches a conversation and applies every rule to it. Live runs, files and fuzzers all go through this.
#pragma once

#include <functional>
#include <memory>

#include "conversation/event.h"
#include "rules/finding.h"
#include "rules/status.h"
#include "wire/framer.h"

namespace pipespec::rules {

class Checker {
 public:
  // Called with each whole packet, before it is judged.
  using PacketListener = std::function<void(wire::Sender, const wire::Frame&)>;

  explicit Checker(Settings settings, PacketListener listener = {});
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;
  ~Checker();

  // Times never fall. A recording needs only client_bytes and finished. Throws LimitExceeded (rules/limit.h).
  void on(const conversation::Event& event);

  // When to send a deadline event, if nothing else happens first.
  Time deadline() const;
  // When all that was open at `time` can be judged: 0 if it can now, `never` if that takes an answer or a deadline.
  Time settled_time(Time time) const;

  // In the order in which they first showed. An entry changes only in its count.
  const std::vector<Finding>& findings() const;
  const Status& status() const;
  const Settings& settings() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The findings in a client's bytes alone.
std::vector<Finding> check_recording(Bytes client_bytes);

bool any_must(std::span<const Finding> findings);

}  // namespace pipespec::rules
