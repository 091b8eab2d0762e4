#include "live/control_copy.h"

#include <algorithm>
#include <future>

namespace pipespec::live {

void ControlCopy::run_beside() {
  constexpr Duration for_the_whole_run = std::chrono::hours(24);
  const std::scoped_lock lock(mutex_);
  if (stopping_ || measured_alone_) return;
  baseline_.restart();
  stopping_.emplace();
  std::promise<void> under_way;
  const std::future<void> sampled = under_way.get_future();
  thread_ = std::jthread([this, for_the_whole_run, under_way = std::optional(std::move(under_way))]() mutable {
    const auto on_event = [&](const conversation::Event& event) {
      baseline_.on(event);
      if (event.kind == conversation::EventKind::sample) under_way.reset();
    };
    try {
      run_(for_the_whole_run, {on_event}, &*stopping_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the cases meet the same error, and report it
    }
    under_way.reset();
  });
  sampled.wait();
}

void ControlCopy::run_alone(Duration length) {
  stop();
  const std::scoped_lock lock(mutex_);
  if (std::exchange(measured_alone_, true)) return;
  baseline_.restart();
  run_(length, {std::bind_front(&SharedBaseline::on, &baseline_)}, nullptr);
}

bool ControlCopy::running() const {
  const std::scoped_lock lock(mutex_);
  return stopping_.has_value();
}

void ControlCopy::stop() {
  const std::scoped_lock lock(mutex_);
  if (!stopping_) return;
  stopping_->request();
  thread_.join();
  stopping_.reset();
  baseline_.restart();
}

bool watches_program(const script::Script& script) {
  using namespace script::step;
  const Overloaded lasts{[](const Expect& expect) {
                           return expect.what == Awaited::survival || expect.what == Awaited::calm ||
                                  expect.what == Awaited::soak;
                         },
                         [](const Repeat& repeat) { return repeat.pressing; }, [](const auto&) { return false; }};
  return std::ranges::any_of(script.steps, [&](const script::Step& step) { return std::visit(lasts, step.action); });
}

}  // namespace pipespec::live
