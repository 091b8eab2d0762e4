// One thread drives the machine and writes. While there is a link, a second does nothing but read. The program's
// threads reach the machine through the ring, or under the lock, which no thread holds during I/O.
#include "client/service.h"

#include <unistd.h>

#include "base/clock.h"
#include "buffer/sender.h"

namespace pipespec::client {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t read_size = 64 << 10;
// How long a write to a stalled host may keep the pump from its other work.
constexpr Duration longest_write = 20ms;
// While records keep coming they are collected for this long, which spares the program a wake-up call for each.
constexpr Duration batch_time = 1ms;

Settings with_this_process(Settings settings) {
  if (settings.process_name.empty()) settings.process_name = program_invocation_short_name;
  if (settings.pid == 0) settings.pid = static_cast<std::uint32_t>(::getpid());
  return settings;
}

template <class Lock, class Function>
auto unlocked(Lock& lock, const Function& function) {
  const auto lock_again = [](Lock* released) { released->lock(); };
  lock.unlock();
  const std::unique_ptr<Lock, decltype(lock_again)> guard(&lock);
  return function();
}

}  // namespace

struct Service::Link {
  transport::Connection& connection;
  // The machine borrows these bytes. The reader waits until it is done with them, so a host that sends commands
  // faster than it reads their answers is held up by its own socket.
  ByteVector input = ByteVector(read_size);
  bool has_input = false;
  bool input_over = false;
};

Service::Service(const Registry& registry, ServiceOptions options)
    : options_(std::move(options)),
      ring_(options_.ring_capacity),
      machine_(registry.directory(), with_this_process(options_.settings)) {}

void Service::start() {
  Lock lock(mutex_);
  if (machine_.state() != State::uninitialised) return;
  first_attempt_over_ = stopping_ = false;
  thread_ = std::thread([this] {
    Lock own(mutex_);
    keep_connected(own);
  });
  machine_.start();
  publish_state();
  changed_.wait_for(lock, options_.patience, [&] { return first_attempt_over_ || machine_.state() == State::active; });
}

void Service::stop() {
  Lock lock(mutex_);
  if (machine_.state() == State::uninitialised) return;
  stopping_ = true;
  publish_state();
  ring_.wake();
  unlocked(lock, [&] { thread_.join(); });
  machine_.stop();
  publish_state();
}

State Service::state() const {
  const Lock lock(mutex_);
  return machine_.state();
}

bool Service::wait_until(State state, Duration timeout) const {
  Lock lock(mutex_);
  return changed_.wait_for(lock, std::min<Duration>(timeout, 24h * 365), [&] { return machine_.state() == state; });
}

Statistics Service::statistics() const {
  const Lock lock(mutex_);
  Statistics statistics = statistics_;
  statistics.dropped_captures = machine_.dropped_captures();
  statistics.dropped_records += ring_.refused();
  return statistics;
}

void Service::record(std::span<const wire::Message> messages) {
  if (!timeline_on() || messages.empty()) return;
  const Settings& settings = options_.settings;
  std::size_t size = 0;
  for (const wire::Message& message : messages) size += wire::TimelineWriter::size_of(message, settings.thread_id_size);
  const auto add_all = [&](wire::TimelineWriter& writer) {
    return std::ranges::all_of(messages, [&](const wire::Message& message) { return writer.add(message); });
  };
  // The ring counts what it refuses.
  std::ignore = buffer::Sender(ring_, settings.order).send_timeline(size, settings.thread_id_size, add_all);
}

Time Service::now() const { return base::now(); }

std::uint64_t Service::thread_id() const {
  thread_local const auto id = static_cast<std::uint64_t>(::gettid());
  return id;
}

JobTicket Service::begin_job() {
  if (!captures_jobs_.load(std::memory_order_relaxed)) return JobTicket::none;
  const Lock lock(mutex_);
  ring_.wake();
  return machine_.begin_job(now());
}

void Service::end_job(JobTicket ticket) {
  const Lock lock(mutex_);
  ring_.wake();
  machine_.end_job(now(), ticket);
}

bool Service::declare(const wire::Message& message) {
  const Lock lock(mutex_);
  ring_.wake();
  return machine_.declare(message);
}

void Service::keep_connected(Lock& lock) {
  do {
    if (const auto connection = unlocked(lock, options_.connections)) {
      serve(**connection, lock);
    } else {
      statistics_.last_error = connection.error();
    }
    first_attempt_over_ = true;
    publish_state();
  } while (!changed_.wait_for(lock, options_.reconnect_interval, [&] { return stopping_; }));
}

void Service::serve(transport::Connection& connection, Lock& lock) {
  ++statistics_.sessions;
  machine_.link_up();
  Link link{connection};
  std::thread reader;
  try {
    reader = std::thread([&] {
      Lock own(mutex_);
      listen_to_host(link, own);
    });
    pump(link, lock);
  } catch (const std::system_error& error) {  // running out of threads or memory costs the session, not the program
    statistics_.last_error = error.code();
  } catch (const std::bad_alloc&) {
    statistics_.last_error = std::make_error_code(std::errc::not_enough_memory);
  }
  link.input_over = true;
  machine_.link_down();
  publish_state();
  const auto closed = unlocked(lock, [&] {
    const auto result = connection.close();
    if (reader.joinable()) reader.join();
    return result;
  });
  if (!closed) statistics_.last_error = closed.error();
  forward_records();  // with the link down, this empties the ring
}

void Service::pump(Link& link, Lock& lock) {
  ByteVector batch;
  Bytes unsent;
  Time give_up = never;  // set once the session is ending, and only what is queued is still sent
  while (true) {
    const bool busy = forward_records();
    handle_commands(link);
    if (give_up == never && (stopping_ || link.input_over)) give_up = now() + options_.patience;
    const bool ending = give_up != never;
    if (!ending) machine_.on_wake(now());
    if (ending) timeline_on_ = captures_jobs_ = false;
    if (unsent.empty()) {
      machine_.take_output(batch);
      unsent = batch;
    }

    const Duration until_wake = std::max<Duration>((ending ? give_up : machine_.wake_time()) - now(), 0s);
    if (unsent.empty()) {
      if (ending) return;
      unlocked(lock, [&] { ring_.wait(until_wake); });
      continue;
    }
    const auto written =
        unlocked(lock, [&] { return link.connection.write(unsent, std::min(until_wake, longest_write)); });
    if (written) unsent = unsent.subspan(*written);
    const bool broken = !written && !transport::timed_out(written);
    if (broken || (!unsent.empty() && now() >= give_up)) {
      statistics_.last_error = broken ? written.error() : std::make_error_code(std::errc::timed_out);
      return;
    }
    if (busy && batch.size() < options_.ring_capacity / 8 && unsent.empty() && !link.has_input)
      changed_.wait_for(lock, std::min(until_wake, batch_time));
  }
}

void Service::listen_to_host(Link& link, Lock& lock) {
  while (!link.input_over) {
    const auto count = unlocked(lock, [&] { return link.connection.read(link.input, 1s); });
    if (link.input_over || transport::timed_out(count)) continue;
    if (!count) statistics_.last_error = count.error();
    machine_.feed(Bytes(link.input).first(count.value_or(0)));
    link.has_input = count.value_or(0) != 0;
    link.input_over = !link.has_input;
    changed_.notify_all();
    ring_.wake();
    changed_.wait(lock, [&] { return !link.has_input || link.input_over; });
  }
}

bool Service::forward_records() {
  bool any = false;
  for (Bytes packet; machine_.has_room_for_records() && !(packet = ring_.read()).empty(); ring_.release()) {
    if (!machine_.record(packet)) ++statistics_.dropped_records;
    any = true;
  }
  return any;
}

void Service::handle_commands(Link& link) {
  const bool had_input = link.has_input;
  while (link.has_input && !stopping_ && machine_.has_room_for_answers()) {
    const auto status = machine_.step(now());
    link.has_input = status == wire::Framer::Status::done;
    if (status == wire::Framer::Status::too_long) {
      statistics_.last_error = std::make_error_code(std::errc::message_size);
      link.input_over = true;
    }
  }
  if (had_input || machine_.state() == State::waiting_for_ack) publish_state();
}

void Service::publish_state() {
  timeline_on_ = machine_.timeline_on();
  captures_jobs_ = machine_.captures_jobs();
  changed_.notify_all();
}

}  // namespace pipespec::client
