// For tests: makes any connection misbehave on cue.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "transport/connection.h"

namespace pipespec::transport {

enum class Fault : std::uint8_t {
  time_out,
  fail,      // with io_error
  one_byte,  // a short read or write
  close,     // the connection ends there
};

// Must outlive the connections that it wraps. Any thread may give cues.
class Faults {
 public:
  ConnectionFactory around(ConnectionFactory connections);

  // The next `count` calls meet the fault, after those that were cued before and on whichever connection is open.
  void cue_connect_failures(std::size_t count) { cue(connects_, Fault::fail, count); }
  void cue_reads(Fault fault, std::size_t count = 1) { cue(reads_, fault, count); }
  void cue_writes(Fault fault, std::size_t count = 1) { cue(writes_, fault, count); }

  // False if cues are still left after the timeout.
  bool wait_until_spent(Duration timeout = std::chrono::seconds(30));

 private:
  class FaultyConnection;
  using Cues = std::deque<Fault>;

  void cue(Cues& cues, Fault fault, std::size_t count);
  std::optional<Fault> take(Cues& cues);

  std::mutex mutex_;
  std::condition_variable taken_;
  Cues connects_;
  Cues reads_;
  Cues writes_;
};

}  // namespace pipespec::transport
