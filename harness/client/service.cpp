// One thread drives the machine and writes. While there is a link, a second does nothing but read. The program's
// threads reach the machine through the ring, or under the lock, which no thread holds during I/O.
//
// What a periodic capture runs is marked hot, here and in the machine and the ring, which puts it on the same few
// pages. The pump wakes with cold caches, so its cost is in the pages that it touches.
#include "client/service.h"

#include <unistd.h>

#include "base/clock.h"
#include "buffer/sender.h"
#include "transport/thread.h"

namespace pipespec::client {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t read_size = 64 << 10;
// How long a write to a stalled host may keep the pump from its other work.
constexpr Duration longest_write = 20ms;
// This much output is worth a write at once, and a look for more after the short rest.
constexpr std::size_t full_batch = 64 << 10;
constexpr Duration short_rest = 1ms;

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

  ByteVector batch;
  Bytes unsent;  // of the batch
  Time last_command{};
  Time write_by{};      // when the next batch is due
  bool ending = false;  // the batch is the last
  Time give_up = never;
};

Service::Service(const Registry& registry, ServiceOptions options)
    : options_(std::move(options)),
      ring_(options_.ring_capacity),
      machine_(registry.directory(), with_this_process(options_.settings)) {}

void Service::start() {
  Lock lock(mutex_);
  if (machine_.state() != State::uninitialised) return;
  first_attempt_over_ = stopping_ = false;
  thread_ = transport::start_thread([this] {
    Lock own(mutex_);
    keep_connected(own);
  });
  machine_.start();
  machine_.hold();
  hold_until_ = never;
  publish_state();
  changed_.wait_for(lock, options_.patience, [&] { return first_attempt_over_ || machine_.state() == State::active; });
}

void Service::stop() {
  Lock lock(mutex_);
  if (machine_.state() == State::uninitialised) return;
  make_room(lock);
  stopping_ = true;
  publish_state();
  ring_.wake();
  unlocked(lock, [&] { thread_.join(); });
  machine_.stop();
  forward_records();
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
  statistics.dropped_records = machine_.dropped_records();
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
  if (size <= machine_.metadata().max_data_length &&
      buffer::Sender(ring_, settings.order).send_timeline(size, settings.thread_id_size, add_all)) [[likely]]
    return;

  // A full ring says only that the pump has not had its turn. Whether the host is behind is for the machine to say.
  Lock lock(mutex_);
  make_room(lock);
  machine_.record(messages);
  note_output();
}

void Service::end(wire::Guid guid) {
  const Lock lock(mutex_);
  ends_.push_back({ring_.reserved(), guid});
  forward_records();
  note_output();
}

Time Service::now() const { return base::now(); }

std::uint64_t Service::thread_id() const {
  thread_local const auto id = static_cast<std::uint64_t>(::gettid());
  return id;
}

JobTicket Service::begin_job() {
  if (!captures_jobs_.load(std::memory_order_relaxed)) return JobTicket::none;
  const Lock lock(mutex_);
  const JobTicket ticket = machine_.begin_job(now());
  note_output();
  return ticket;
}

void Service::end_job(JobTicket ticket) {
  const Lock lock(mutex_);
  machine_.end_job(now(), ticket);
  note_output();
}

bool Service::declare(const wire::Message& message) {
  Lock lock(mutex_);
  make_room(lock);
  const bool fits = machine_.declare(message);
  note_output();
  return fits;
}

// Empties the ring. On a lossless link it waits for room too, and for other threads' records that are half written.
void Service::make_room(Lock& lock) {
  const std::uint64_t earlier = ring_.reserved();
  forward_records();
  while (lossless_ && (ring_.released() < earlier || !machine_.has_room_for_records()) &&
         !transport::on_library_thread()) {
    ring_.wake();
    changed_.wait_for(lock, short_rest);
    forward_records();
  }
}

void Service::note_output() {
  if (machine_.output_size() == 0) return;
  program_busy_ = true;
  if (pump_idle_ || machine_.output_size() >= full_batch) ring_.wake();
}

void Service::keep_connected(Lock& lock) {
  do {
    if (const auto connection = unlocked(lock, options_.connections)) {
      serve(**connection, lock);
    } else {
      statistics_.last_error = connection.error();
      hold_until_ = std::min(hold_until_, now() + options_.hold_time);
      end_hold_if_due();
    }
    forward_records();
    first_attempt_over_ = true;
    publish_state();
  } while (!changed_.wait_for(lock, options_.reconnect_interval, [&] { return stopping_; }));
}

void Service::serve(transport::Connection& connection, Lock& lock) {
  ++statistics_.sessions;
  lossless_ = connection.lossless();
  machine_.link_up(lossless_);
  machine_.hold();
  hold_until_ = never;
  publish_state();
  Link link{connection};
  std::thread reader;
  try {
    reader = transport::start_thread([&] {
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
  lossless_ = false;
  machine_.link_down();
  publish_state();
  const auto closed = unlocked(lock, [&] {
    const auto result = connection.close();
    if (reader.joinable()) reader.join();
    return result;
  });
  if (!closed) statistics_.last_error = closed.error();
}

[[gnu::hot]] void Service::pump(Link& link, Lock& lock) {
  while (true) {
    forward_records();
    const bool has_answers = link.has_input;
    handle_commands(link);
    end_hold_if_due();
    end_link_if_due(link);
    const Time time = now();
    machine_.on_wake(time);

    // Output waits only for a wake-up that is coming anyway. A host that has just spoken is likely to be waiting.
    const bool due = has_answers || machine_.output_size() >= full_batch || machine_.wake_time() > link.write_by;
    if (link.unsent.empty() && due && !link.ending) {
      machine_.take_output(link.batch);
      link.unsent = link.batch;
      link.write_by = time + std::max(short_rest, std::min(time - link.last_command, options_.latency));
      if (lossless_) changed_.notify_all();
    }
    if (link.unsent.empty() && link.ending) return;
    if (!link.unsent.empty() && !write_some(link, lock)) return;
    const bool has_work = link.has_input || link.input_over || link.ending || machine_.output_size() >= full_batch;
    if (link.unsent.empty() && !has_work) rest(link, lock);
  }
}

// False if the link is of no more use.
bool Service::write_some(Link& link, Lock& lock) {
  const Duration timeout =
      std::clamp<Duration>(std::min(link.give_up, machine_.wake_time()) - now(), 0s, longest_write);
  const auto written = unlocked(lock, [&] { return link.connection.write(link.unsent, timeout); });
  if (written) link.unsent = link.unsent.subspan(*written);
  const bool broken = !written && !transport::timed_out(written);
  if (!broken && (link.unsent.empty() || now() < link.give_up)) return true;
  statistics_.last_error = broken ? written.error() : std::make_error_code(std::errc::timed_out);
  return false;
}

// While the program makes output the pump comes back for it unasked, which spares the program a system call each time.
[[gnu::hot]] void Service::rest(Link& link, Lock& lock) {
  pump_idle_ = !std::exchange(program_busy_, false) && machine_.output_size() == 0 && ring_.request_signal();
  const Time time = now();
  Time until = std::min(machine_.wake_time(), hold_until_);
  if (!pump_idle_) until = std::min(until, link.batch.size() >= full_batch ? time + short_rest : link.write_by);
  unlocked(lock, [&] { ring_.sleep(until - time); });
  pump_idle_ = false;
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

[[gnu::hot]] void Service::forward_records() {
  // Only what is there now, or busy writers could keep the lock from ever being let go.
  const std::uint64_t last = ring_.reserved();
  for (Bytes packet; ring_.released() < last && !(packet = ring_.read()).empty(); ring_.release()) {
    machine_.record(packet);
    program_busy_ = true;
  }
  for (; !ends_.empty() && ends_.front().ring_position <= ring_.released(); ends_.pop_front())
    machine_.end(ends_.front().guid);
}

[[gnu::hot]] void Service::handle_commands(Link& link) {
  if (!link.has_input || link.ending) return;
  link.last_command = now();
  while (link.has_input && machine_.has_room_for_answers()) {
    const auto status = machine_.step(now());
    link.has_input = status == wire::Framer::Status::done;
    if (status == wire::Framer::Status::too_long) {
      statistics_.last_error = std::make_error_code(std::errc::message_size);
      link.input_over = true;
    }
  }
  if (machine_.holding() && machine_.state() == State::active && !lossless_)
    hold_until_ = std::min(hold_until_, link.last_command + options_.hold_time);
  publish_state();
}

[[gnu::hot]] void Service::end_hold_if_due() {
  if (!machine_.holding() || !(lossless_ ? machine_.has_had_selection() : now() >= hold_until_)) return;
  machine_.end_hold();
  hold_until_ = never;
  publish_state();
}

// A program may be over before its host has asked for anything, so stop() waits while the hold still serves a purpose.
[[gnu::hot]] void Service::end_link_if_due(Link& link) {
  if (link.ending || !(stopping_ || link.input_over)) return;
  const bool held = lossless_ ? machine_.holding() : machine_.state() == State::active && machine_.awaits_host();
  if (held && !link.input_over) return;
  link.ending = true;
  if (!lossless_) link.give_up = now() + options_.patience;
  forward_records();
  machine_.capture_the_rest(now());
  ByteVector last;
  machine_.take_output(last);
  last.insert(last.begin(), link.unsent.begin(), link.unsent.end());
  link.batch = std::move(last);
  link.unsent = link.batch;
}

void Service::publish_state() {
  timeline_on_ = machine_.takes_records();
  captures_jobs_ = machine_.captures_jobs();
  changed_.notify_all();
}

}  // namespace pipespec::client
