// Watches a conversation and applies every rule to it. Live runs, files and fuzzers all go through this.
#pragma once

#include <functional>
#include <memory>

#include "conversation/event.h"
#include "rules/outcome.h"
#include "rules/program_watch.h"
#include "rules/status.h"
#include "wire/framer.h"

namespace pipespec::rules {

class HostWatch;

// It judges the side that was `started`, which is the client if none was, and any that is `judged`.
class Checker {
 public:
  // Called with each whole packet, before it is judged.
  using PacketListener = std::function<void(wire::Sender, const wire::Frame&)>;

  explicit Checker(Settings settings, PacketListener listener = {});
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;
  ~Checker();

  // Times never fall. A recording needs only its bytes and `finished`.
  void on(const conversation::Event& event);

  // When to send a deadline event, if nothing else happens first.
  Time deadline() const;
  // When all that was open at `time` can be judged: 0 if it can now, `never` if that takes an answer or a deadline.
  Time settled_time(Time time) const;

  // In the order in which they first showed. An entry changes only in its count.
  const std::vector<Finding>& findings() const;
  // Which of our own limits the input has passed, if any. Judging goes on without the rules that it affects.
  const std::string& limit_passed() const;
  // Final once `finished` has come.
  Outcome outcome() const;
  // Of the latest connection.
  const Status& status() const;
  // Null unless the host is judged.
  const HostWatch* host() const;
  const ProgramWatch& program() const;
  const Settings& settings() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The findings in a client's bytes alone. Throws LimitExceeded (rules/limit.h).
std::vector<Finding> check_recording(Bytes client_bytes);

bool any_must(std::span<const Finding> findings);

}  // namespace pipespec::rules
