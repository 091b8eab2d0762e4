// The client's side of the conversation. It has no I/O, threads or clock: it takes bytes and times, and gives bytes.
#pragma once

#include "client/counters.h"
#include "client/settings.h"
#include "client/state.h"
#include "wire/timeline_message.h"

namespace pipespec::client {

// Stands for a job whose pre-job capture went out.
enum class JobTicket : std::uint64_t { none = 0 };

class Machine {
 public:
  // Sends `directory` as it is; Registry makes a sound one. Throws std::length_error if it does not fit a packet.
  Machine(const wire::Directory& directory, Settings settings);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  State state() const { return state_; }
  const Settings& settings() const { return settings_; }
  const wire::Metadata& metadata() const { return metadata_; }
  Counters& counters() { return counters_; }

  // The link. Nothing of a session outlives it, its unsent output included.
  void start() { apply(Input::start); }
  void link_up();
  void link_down();
  void stop();

  // The host's bytes. Each step() handles one command, so that the caller can pause while there is no room for answers.
  // `bytes` must stay valid until step() has returned something other than done. After too_long, end the link.
  void feed(Bytes bytes) { session_.framer.feed(bytes); }
  wire::Framer::Status step(Time now);
  bool has_room_for_answers() const { return session_.output.size() <= settings_.backlog; }

  // Replaces `bytes` with the whole packets that wait for the host.
  void take_output(ByteVector& bytes);

  // Periodic captures.
  Time wake_time() const { return session_.next_capture; }
  void on_wake(Time now);

  // Per-job captures. A job gets both or neither, unless the selection changes while it runs.
  bool captures_jobs() const { return !session_.per_job.empty(); }
  JobTicket begin_job(Time now);
  void end_job(Time now, JobTicket ticket);

  // Periodic captures and jobs that were left out because the host, or the caller of on_wake(), was behind.
  std::uint64_t dropped_captures() const { return dropped_captures_; }

  // The timeline. A declaration is kept, and sent again on each activation. False if it does not fit a packet.
  bool timeline_on() const { return session_.timeline_on; }
  bool declare(const wire::Message& message);
  // Passes on a whole packet of messages. False if the timeline is off, or the packet too long.
  bool record(Bytes packet);
  bool has_room_for_records() const { return session_.output.size() <= settings_.backlog / 2; }

 private:
  struct Session {
    wire::Framer framer;
    ByteVector output;
    Selection periodic;
    Duration period{};
    Time next_capture = never;
    Selection per_job;
    std::uint64_t object_id = 0;
    JobTicket ticket = JobTicket::none;
    bool timeline_on = false;
  };

  bool apply(Input input);
  void select_periodic(Bytes body);
  void select_per_job(Bytes body);
  void activate_timeline();
  bool has_room_for_captures() const { return session_.output.size() <= settings_.backlog / 4; }
  void capture(wire::CaptureKind kind, Selection& selection, Time now);
  template <class Packet>
  void send(const Packet& packet);

  Settings settings_;
  Counters counters_;
  ByteVector directory_;
  wire::Metadata metadata_;
  transport::Handlers commands_;
  ByteVector declarations_;  // a timeline directory, and a packet for each declaration

  State state_ = State::uninitialised;
  Session session_;
  Time now_{};
  Time last_timestamp_{-1};
  std::uint64_t job_selections_ = 0;
  std::uint64_t dropped_captures_ = 0;
};

}  // namespace pipespec::client
