// The client's side of the conversation. It has no I/O, threads or clock: it takes bytes and times, and gives bytes.
#pragma once

#include "client/counters.h"
#include "client/settings.h"
#include "client/state.h"
#include "client/timeline.h"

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
  // On a lossless link nothing is dropped, and it is for the caller to wait until has_room_for_records().
  void link_up(bool lossless = false);
  void link_down();
  void stop();

  // A host takes a moment to say what it wants. Between these two calls, counts and records are kept for the selection
  // or activation that may come. The end of a link ends the hold too.
  void hold();
  void end_hold();
  bool holding() const { return session_.holding; }
  // Whether something is held that the host may yet ask for. One that deactivates the timeline has said that it is
  // idle.
  bool awaits_host() const;
  bool has_had_selection() const { return session_.had_selection; }

  // The host's bytes. Each step() handles one command, so that the caller can pause while there is no room for answers.
  // `bytes` must stay valid until step() has returned something other than done. After too_long, end the link.
  void feed(Bytes bytes) { session_.framer.feed(bytes); }
  wire::Framer::Status step(Time now);
  bool has_room_for_answers() const { return session_.output.size() <= settings_.backlog; }

  // Replaces `bytes` with the whole packets that wait for the host.
  void take_output(ByteVector& bytes);
  std::size_t output_size() const { return session_.output.size(); }

  // Periodic captures.
  Time wake_time() const { return session_.next_capture; }
  void on_wake(Time now);
  // Ends them, with one more for what has been counted since the last.
  void capture_the_rest(Time now);

  // Per-job captures. A job gets both or neither, unless the selection changes while it runs.
  bool captures_jobs() const { return !session_.per_job.empty(); }
  JobTicket begin_job(Time now);
  void end_job(Time now, JobTicket ticket);

  // What was left out because the host was behind: periodic captures and jobs; records and short-lived declarations.
  std::uint64_t dropped_captures() const { return dropped_captures_; }
  std::uint64_t dropped_records() const { return timeline_.dropped(); }

  // The timeline. A declaration is kept until it ends, and sent again on each activation. False if it does not fit a
  // packet.
  bool timeline_on() const { return timeline_.on(); }
  bool takes_records() const { return timeline_.takes_records(); }
  bool declare(const wire::Message& message);
  void end(wire::Guid guid) { timeline_.end(guid); }
  // Passes on a whole packet of messages. False if the timeline is off, or the packet was dropped.
  bool record(Bytes packet);
  // The same, in as many packets as they need.
  bool record(std::span<const wire::Message> messages);
  bool has_room_for_records() const { return timeline_.has_room(); }

 private:
  struct Session {
    explicit Session(const Counters& counters) : periodic(counters), per_job(counters) {}

    wire::Framer framer;
    ByteVector output;
    bool lossless = false;
    bool holding = false;
    bool had_selection = false;
    bool had_deactivation = false;
    Selection periodic;
    Duration period{};
    Time next_capture = never;
    Selection per_job;
    std::uint64_t object_id = 0;
    JobTicket ticket = JobTicket::none;
  };

  bool apply(Input input);
  void select_periodic(Bytes body);
  void select_per_job(Bytes body);
  void end_session();
  void deactivate_timeline();
  bool encode_records(std::span<const wire::Message> messages);
  bool admit_capture();
  void capture(wire::CaptureKind kind, Selection& selection, Time now);
  template <class Packet>
  void send(const Packet& packet);

  Settings settings_;
  Counters counters_;
  ByteVector directory_;
  wire::Metadata metadata_;
  transport::Handlers commands_;

  State state_ = State::uninitialised;
  Session session_;
  Timeline timeline_;
  ByteVector encoded_records_;
  bool held_before_ = false;
  Time now_{};
  Time last_timestamp_{-1};
  std::uint64_t job_selections_ = 0;
  std::uint64_t dropped_captures_ = 0;
};

}  // namespace pipespec::client
