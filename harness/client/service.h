// The client for real programs: the machine, with threads that keep it connected to a host.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "buffer/ring.h"
#include "client/profiler.h"
#include "transport/socket_connection.h"

namespace pipespec::client {

struct ServiceOptions {
  Settings settings;
  transport::ConnectionFactory connections = transport::socket_connections();
  Duration reconnect_interval = std::chrono::milliseconds(100);
  // The longest that start() waits for a host's ack, and that a session's end waits for the host to read the rest.
  Duration patience = std::chrono::seconds(1);
  // For timeline records on their way from the program's threads.
  std::size_t ring_capacity = 1 << 20;
  // The longest that captures and records are collected before they are written. Fewer writes cost the program less.
  Duration latency = std::chrono::milliseconds(100);
  // How long counts and records are held for a host: to appear after start(), and to ask for them after its ack.
  Duration hold_time = std::chrono::seconds(1);
};

struct Statistics {
  std::uint64_t sessions = 0;
  std::uint64_t dropped_captures = 0;
  std::uint64_t dropped_records = 0;
  // Why a connection last failed to open, broke, or closed with bytes undelivered.
  std::error_code last_error;
};

// Any thread may use the Profiler's functions, and none of them waits for a host. Counters take no lock. Timeline
// events take one only if the ring is full, and jobs only under a per-job selection.
class Service final : public Profiler {
 public:
  explicit Service(const Registry& registry, ServiceOptions options = {});
  ~Service() override { stop(); }

  // If a host is there, returns once it has acked, so that it misses nothing. If not, keeps trying in the background.
  void start();
  // Sends the last counts and what is still queued, and disconnects. Call start() and stop() from one thread, and not
  // from a handler.
  void stop();

  State state() const;
  // False if the timeout came first.
  bool wait_until(State state, Duration timeout) const;
  Statistics statistics() const;

  Counters& counters() override { return machine_.counters(); }
  bool timeline_on() const override { return timeline_on_.load(std::memory_order_relaxed); }
  void record(std::span<const wire::Message> messages) override;
  void end(wire::Guid guid) override;

 private:
  using Lock = std::unique_lock<std::recursive_mutex>;
  struct Link;
  // A declaration ends only once the records from before its end have left the ring.
  struct End {
    std::uint64_t ring_position;
    wire::Guid guid;
  };

  Time now() const override;
  std::uint64_t thread_id() const override;
  JobTicket begin_job() override;
  void end_job(JobTicket ticket) override;
  bool declare(const wire::Message& message) override;

  // These start and end with the lock held, and let go of it for I/O.
  void keep_connected(Lock& lock);
  void serve(transport::Connection& connection, Lock& lock);
  void pump(Link& link, Lock& lock);
  void listen_to_host(Link& link, Lock& lock);
  bool write_some(Link& link, Lock& lock);
  void rest(Link& link, Lock& lock);
  void make_room(Lock& lock);

  void forward_records();
  void handle_commands(Link& link);
  void end_hold_if_due();
  void end_link_if_due(Link& link);
  void note_output();
  void publish_state();

  const ServiceOptions options_;
  buffer::Ring ring_;
  std::atomic<bool> timeline_on_ = false;
  std::atomic<bool> captures_jobs_ = false;

  mutable std::recursive_mutex mutex_;  // recursive, so that a command's handler may use the Profiler's functions
  mutable std::condition_variable_any changed_;
  Machine machine_;
  Statistics statistics_;
  std::deque<End> ends_;
  Time hold_until_ = never;
  bool lossless_ = false;
  bool program_busy_ = false;  // it has made output since the pump last rested
  bool pump_idle_ = false;     // it will not look for output unless it is woken
  bool first_attempt_over_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace pipespec::client
