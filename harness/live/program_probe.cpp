#include "live/program_probe.h"

#include "base/clock.h"

namespace pipespec::live {
namespace {

constexpr Duration sampling_interval = std::chrono::milliseconds(100);
constexpr Duration baseline_interval = std::chrono::milliseconds(250);
// A program with very many threads is sampled less often, so that it costs at most this part of a core. But not
// while their number rises, since a trend takes several samples.
constexpr int rests_per_sample = 50;

}  // namespace

void SharedBaseline::on(const conversation::Event& event) {
  if (event.kind != conversation::EventKind::sample) return;
  watch_.add(event.time, *event.sample);
  const conversation::Baseline baseline = watch_.baseline();
  const std::scoped_lock lock(mutex_);
  latest_ = baseline;
}

void SharedBaseline::restart() {
  watch_ = {};
  const std::scoped_lock lock(mutex_);
  latest_.reset();
}

std::optional<conversation::Baseline> SharedBaseline::get() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

void ProgramProbe::look(conversation::Actor& actor, conversation::ConnectionId connection, process::Family& family,
                        pid_t main, std::uint64_t printed) {
  using enum conversation::EventKind;
  const Time now = base::now();

  if (now < due_) return;
  if (const auto control = baseline_.get(); control && control->watched >= baseline_told_ + baseline_interval) {
    baseline_told_ = control->watched;
    actor.on({.kind = baseline, .time = now, .side = side_, .connection = connection, .baseline = &*control});
  }
  const Time cpu_before = base::now(CLOCK_THREAD_CPUTIME_ID);
  auto taken = sampler_.take(family, main);
  due_ = now + std::max(sampling_interval, (base::now(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * rests_per_sample);
  if (!taken) return;
  const std::int64_t threads = taken->held.of(conversation::Resource::threads);
  if (threads > std::exchange(most_threads_, std::max(most_threads_, threads))) due_ = now + sampling_interval;
  taken->printed = static_cast<std::int64_t>(printed);
  actor.on({.kind = sample, .time = base::now(), .side = side_, .connection = connection, .sample = &*taken});
}

}  // namespace pipespec::live
