#include "live/controls.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/clock.h"

namespace pipespec::live {

script::Script harmless_script(Duration quiet_start, bool select, Duration length) {
  using namespace std::chrono_literals;
  constexpr Duration round = 250ms;
  return *script::parse_script(fmt::format("sleep {}\n{}repeat {}\nsleep {}\nbarrier\nend\n", quiet_start / 1us,
                                           select ? "require periodic\nset 50ms any\n" : "", (length / round) + 1,
                                           round / 1us));
}

Controls::Answer Controls::ask(const Question& question) {
  constexpr Duration look_interval = std::chrono::milliseconds(20);
  std::unique_lock lock(mutex_);
  for (;; changed_.wait_for(lock, look_interval)) {
    Answer answer;
    std::size_t counted = 0;
    std::size_t young = 0;
    for (const Copy& copy : copies_) {
      Symptoms others;
      std::ranges::set_difference(copy.symptoms, question.own, std::inserter(others, others.end()));
      const Time until = std::min(copy.stopped, base::now());
      const bool old_enough = copy.finished || (copy.connected != never && until - copy.connected >= question.talked);
      if (others.empty() && !old_enough && copy.stopped != never) continue;
      ++counted;
      if (others.empty()) ++(old_enough ? answer.sound : young);
      answer.symptoms.merge(others);
    }
    if (attempts_.cancelled() || (counted >= question.copies && young == 0) || answer.sound >= question.copies)
      return answer;
    for (; counted < question.copies; ++counted) {
      if (!stopping_) stopping_.emplace();
      Copy& copy = copies_.emplace_back();
      copy.thread = std::jthread(&Controls::run, this, std::ref(copy), question.start_timeout, std::cref(*stopping_));
    }
  }
}

void Controls::run(Copy& copy, Duration start_timeout, const base::Cancellation& cancellation) {
  const auto on_event = [&](const conversation::Event& event) {
    if (event.kind != conversation::EventKind::connected) return;
    const std::scoped_lock lock(mutex_);
    copy.connected = event.time;
  };
  const auto on_finding = [&](const rules::Finding& finding) {
    const std::scoped_lock lock(mutex_);
    copy.symptoms.merge(symptoms_of(finding));
  };
  Symptoms symptoms;
  try {
    symptoms = attempts_
                   .make(script_, {.observer = {.on_event = on_event, .on_finding = on_finding},
                                   .cancellation = &cancellation,
                                   .start_timeout = start_timeout})
                   .symptoms();
  } catch (const std::exception& error) {
    symptoms = {error.what()};  // the machine has no room for one more
  }
  const std::scoped_lock lock(mutex_);
  if (copy.stopped != never) return;
  copy.stopped = base::now();
  copy.finished = true;
  copy.symptoms.merge(symptoms);
  changed_.notify_all();
}

bool Controls::running() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::count(copies_, never, &Copy::stopped) != 0;
}

void Controls::stop() {
  std::vector<std::jthread> threads;
  std::unique_lock lock(mutex_);
  for (Copy& copy : copies_) {
    copy.stopped = std::min(copy.stopped, base::now());
    threads.push_back(std::move(copy.thread));
  }
  if (stopping_) stopping_->request();
  lock.unlock();
  threads.clear();
  lock.lock();
  stopping_.reset();
}

void Controls::forget() {
  stop();
  const std::scoped_lock lock(mutex_);
  copies_.clear();
}

}  // namespace pipespec::live
