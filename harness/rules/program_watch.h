// The program behind the connections: that it keeps working, and loses no core to its peer. It is judged against a
// control copy, since only what the peer's action changed is the protocol's concern.
#pragma once

#include "conversation/event.h"
#include "rules/growth_watch.h"
#include "rules/status.h"
#include "rules/vitals.h"

namespace pipespec::rules {

class ProgramWatch {
 public:
  ProgramWatch(const Settings& settings, Findings& findings) : settings_(settings), findings_(findings) {}

  // Every event. `status` is the latest connection's.
  void on(const conversation::Event& event, const Status& status);
  // The program says that it did some work at `stamp`, on a thread of this id.
  void on_work(Time stamp, std::uint64_t thread);

  // How long a wait may last in all, if the program looks frozen, busy or growing and more time will tell. Else 0.
  Duration worth_watching() const;
  // Whether anything samples the program. Nothing does in memory, or under the mock host.
  bool watched() const { return samples_ != 0; }
  bool has_worked() const;
  std::uint64_t samples() const { return samples_; }
  const conversation::Holdings& held() const { return vitals_.latest().held; }

 private:
  void on_sample(const conversation::Event& event, const Status& status);
  void finish();
  double work_pace() const;
  std::string what_froze(const Totals& rates) const;
  std::string still_threads(double seconds) const;
  void judge_work();
  bool burns(const Totals& rates) const;
  void judge_cpu();
  double budget(double seconds) const { return seconds * std::max(settings_.timeout_scale, 1.0); }
  double age() const { return vitals_.totals().seconds; }
  bool control_has_reached(double age) const;

  const Settings& settings_;
  Findings& findings_;
  conversation::Side side_ = conversation::Side::client;
  Vitals vitals_;
  GrowthWatch growth_;
  std::optional<conversation::Baseline> baseline_;
  std::uint64_t samples_ = 0;
  std::vector<Unchecked> suspicion_;
  std::optional<double> burning_since_;

  // Moments of work, each at least a millisecond after the last.
  std::uint64_t moments_ = 0;
  Time first_moment_{}, last_moment_{};
  std::uint64_t last_worker_ = 0;

  // The window in which the workers did least, which is judged again once their own events have shown their pace.
  std::optional<Totals> slowest_;
  std::string still_in_slowest_;

  bool occupied_ = false;  // the peer has given the program something to do since the last sample
  double idle_since_ = 0;
  std::int64_t sent_ = 0;
  std::int64_t sent_at_sample_ = 0;
  std::uint64_t captures_at_sample_ = 0;
  bool ever_stalled_ = false;
  bool ever_left_ = false;
};

}  // namespace pipespec::rules
