#include "live/farewell.h"

#include <algorithm>
#include <set>

#include "base/clock.h"

namespace pipespec::live {
namespace {

class Farewell final : public conversation::Actor, public Surroundings {
 public:
  Farewell(process::Program& program, Time end) : program_(program), end_(end) {}

  void on(conversation::Event event) override {
    if (event.kind == conversation::EventKind::hung_up) closed_.insert(event.connection);
  }
  void advance(Time) override {}
  void stop(std::string_view) override { end_ = {}; }
  Time wake_time() const override { return end_; }
  bool reading(conversation::ConnectionId connection) const override { return !closed_.contains(connection); }
  bool blocked_on_write(conversation::ConnectionId) const override { return false; }
  bool done() const override { return program_.all_ended() || base::now() >= end_; }

  Time await(std::vector<pollfd>& descriptors) override {
    std::ranges::copy(program_.descriptors(), std::back_inserter(descriptors));
    return never;
  }
  void before_reading(Time) override { program_.update(); }

 private:
  process::Program& program_;
  Time end_;
  std::set<conversation::ConnectionId> closed_;
};

}  // namespace

bool see_out(process::Program& program, Loop& loop, Duration longest) {
  static const base::Cancellation never_requested;  // an interrupted run owes the program the same
  Farewell farewell(program, base::now() + longest);
  program.ask_to_end();
  loop.run(farewell, farewell, never_requested);
  return program.all_ended() && base::now() < farewell.wake_time();
}

}  // namespace pipespec::live
