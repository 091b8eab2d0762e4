// Runs scripts against a real client: a fresh process for each, or with --listen the next that connects.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "base/cancellation.h"
#include "base/descriptor.h"
#include "host/session.h"
#include "process/client_process.h"

namespace pipespec::live {

struct LiveOptions {
  std::vector<std::string> command;  // empty: start nothing, and listen
  bool isolate = true;
  Duration start_timeout = std::chrono::seconds(10);
  rules::Settings settings{};
  std::uint64_t memory_limit = 0;  // resident MiB of the process that connected; 0: none
};

// Several threads may call run() at once when the clients are isolated.
class LiveClient {
 public:
  LiveClient(LiveOptions options, const base::Cancellation& cancellation);

  // Throws CannotRun if the client cannot be started, or if no client has ever connected.
  rules::Outcome run(const script::Script& script, const host::Observer& observer = {});
  const rules::Settings& settings() const { return options_.settings; }

 private:
  class Attempt;
  enum class Trust : std::uint8_t { untried, trying, connects };

  bool wait_for_turn();
  void set_trust(Trust trust);

  LiveOptions options_;
  const base::Cancellation& cancellation_;
  base::FileDescriptor listener_;                  // for --listen
  std::deque<base::FileDescriptor> next_clients_;  // for --listen: accepted during an earlier case

  // Until one client has connected only one is started, so a wrong command fails once and not many times over.
  std::mutex mutex_;
  std::condition_variable trust_changed_;
  Trust trust_ = Trust::untried;
  std::string failure_;  // why no more clients are started
};

// Whether cases can run side by side. If isolation is wanted and not allowed, it says so in one line.
bool can_isolate(bool wanted);

}  // namespace pipespec::live
