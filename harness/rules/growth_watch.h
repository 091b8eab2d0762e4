// That what a program holds levels off, however long its peer presses on.
#pragma once

#include "conversation/sample.h"
#include "rules/findings.h"

namespace pipespec::rules {

// Whether `later` holds noticeably more of anything, and at least this share of its budget more.
bool has_grown(const conversation::Holdings& earlier, const conversation::Holdings& later, double share);

class GrowthWatch {
 public:
  // `age` is in seconds. `traffic` is how many bytes may have passed through a queue of the program's.
  void on_sample(double age, const conversation::Holdings& held, const conversation::Baseline& baseline,
                 std::int64_t traffic, Findings& findings);
  // If something is growing, how long it needs at that rate to pass its budget.
  std::optional<double> seconds_to_budget() const { return seconds_to_budget_; }
  void finish(Findings& findings) const;

 private:
  struct Point {
    double age;
    conversation::Holdings held;
  };

  double rising_for(conversation::Resource resource, std::int64_t floor) const;

  std::vector<Point> points_;
  double spacing_ = 0;
  std::optional<double> seconds_to_budget_;
  std::string undecided_;  // what was still growing at the latest sample, short of a verdict
};

}  // namespace pipespec::rules
