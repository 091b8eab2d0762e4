#include "host/press.h"

namespace pipespec::host {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_batch = 1s;
// A peer that has stopped reading gets no more than a round in this time, so its socket never fills.
constexpr Duration longest_wait_for_reading = 300ms;
constexpr Duration longest_wait_for_sample = 2s;

}  // namespace

// A sixth of the soak is left for the rest of the case. The first batch only warms the program up.
Press::Press(std::uint64_t rounds, const rules::Checker& checker, Time now)
    : checker_(checker),
      limit_(now + (checker.settings().soak * 5 / 6)),
      owed_(rounds),
      batch_((rounds + 2) / 3),
      batch_started_(now) {}

WaitState Press::end_round(Time now, bool taken) {
  const rules::ProgramWatch& program = checker_.program();
  round_ended_ = std::min(round_ended_, now);
  goes_on_ = now < limit_ && !any_must(checker_.findings());
  if (goes_on_ && !taken && now < round_ended_ + longest_wait_for_reading) return {WaitState::Kind::waiting, now + 1ms};
  if (goes_on_ && (done_ + 1 >= batch_ || now >= batch_started_ + longest_batch)) {
    if (!samples_at_end_) samples_at_end_ = program.samples();
    const Time give_up = round_ended_ + longest_wait_for_sample;
    if (program.samples() == *samples_at_end_ && program.watched() && now < give_up)
      return {WaitState::Kind::waiting, give_up};
    owed_ -= std::min(owed_, done_ + 1);
    // Growth that would not use half of its budget in a whole soak is not worth waiting for.
    const double share = std::chrono::duration<double>(round_ended_ - batch_started_) / checker_.settings().soak / 2;
    goes_on_ = owed_ != 0 || !held_ || rules::has_grown(*held_, program.held(), share);
    held_ = program.held();
    samples_at_end_.reset();
    batch_ = 2 * (std::exchange(done_, 0) + 1);
    batch_started_ = now;
  } else {
    ++done_;
  }
  round_ended_ = never;
  return {};
}

}  // namespace pipespec::host
