// A program's samples as running totals, from which its pace and its load over any recent time follow.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "conversation/sample.h"

namespace pipespec::rules {

// Totals since the first sample. A thread's activity is its wake-ups plus its milliseconds of CPU, so that both a
// thread that naps between jobs and one that never does have some.
struct Totals {
  double seconds = 0;
  double main = 0;     // activity of the main thread
  double others = 0;   // of all the rest
  double workers = 0;  // of the threads that the program's events name, or of all if they name none
  double printed = 0;
  double cpu = 0;       // seconds
  double demand = 0;    // seconds on a CPU or waiting for one
  double spinning = 0;  // seconds for which threads could run and never slept
};

// What was added each second between two totals. Its `seconds` is the time between them.
Totals rates_between(const Totals& earlier, const Totals& later);

class Vitals {
 public:
  struct Thread {
    conversation::ThreadSample last;
    double active_since = 0;  // the start and the end of its latest unbroken activity, in Totals::seconds
    double active_until = 0;
    double spun_since = 0;
  };

  void add(Time time, const conversation::Sample& sample);
  void name_worker(std::int64_t thread_id);

  bool empty() const { return history_.empty(); }
  const Totals& totals() const { return history_.back(); }
  const conversation::Sample& latest() const { return latest_; }
  const std::map<std::int64_t, Thread>& threads() const { return threads_; }
  bool is_worker(std::int64_t thread_id) const { return workers_.contains(thread_id); }
  bool workers_known() const { return workers_known_; }
  // The rates over the last `seconds`, or over as much of that as there has been.
  Totals rates(double seconds) const;
  // The longest that a thread has stood still after working for a while.
  double longest_pause() const { return longest_pause_; }

 private:
  void add_thread(const conversation::ThreadSample& thread, Totals& totals, double interval, Thread& track);

  Time start_{};
  std::deque<Totals> history_;
  conversation::Sample latest_;
  std::map<std::int64_t, Thread> threads_;
  std::set<std::int64_t> workers_;
  bool workers_known_ = false;
  double longest_pause_ = 0;
  double first_worker_gone_ = -1;
};

// Follows a control copy: the same program, with a peer that does nothing after the handshake.
class BaselineWatch {
 public:
  void add(Time time, const conversation::Sample& sample);
  conversation::Baseline baseline() const;

 private:
  // The extremes of one second.
  struct Second {
    conversation::Holdings held{};
    double demand = 0;
    double spinning = 0;
    Duration cpu{};
  };

  Vitals vitals_;
  std::vector<Second> seconds_;
  Totals slowest_;
};

}  // namespace pipespec::rules
