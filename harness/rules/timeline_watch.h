// The timeline: its activation and deactivation, and its messages.
#pragma once

#include "rules/guid_watch.h"
#include "wire/timeline_schema.h"

namespace pipespec::rules {

class TimelineWatch {
 public:
  explicit TimelineWatch(Context& context) : context_(context), guids_(context) {}

  // Every command passes here first.
  void on_command();
  // The host reads again after a stall.
  void on_resume();
  void on_activate();
  // `barrier` is the number of the directory whose arrival proves that the client has seen this.
  void on_deactivate(std::uint64_t barrier);
  void on_request() { ++directories_allowed_; }
  void on_barrier(std::uint64_t directories_received);
  void on_directory(const wire::Frame& frame);
  void on_messages(const wire::Frame& frame);
  void on_job_capture();

  GuidWatch& guids() { return guids_; }
  const GuidWatch& guids() const { return guids_; }
  Time deadline() const;
  void expire();
  void finish();

 private:
  // A client may start with its timeline on or off.
  enum class State : std::uint8_t { either, running, stopped };

  // The packets with an event since the activation.
  struct Flow {
    std::uint64_t packets = 0;
    Time first{}, last{};
    std::uint64_t job_captures_during = 0, job_captures_after = 0;
    bool steady() const;
  };

  void await_events();
  void on_event_packet();
  void on_message(const wire::Reader& body, const wire::LabelView& label, std::uint32_t at);
  void on_message(const wire::Reader& body, const wire::Entity& entity, std::uint32_t at);
  void on_message(const wire::Reader& body, const wire::EventClass& event_class, std::uint32_t at);
  void on_message(const wire::Reader& body, const wire::Relationship& link, std::uint32_t at);
  void on_message(const wire::Reader& body, const wire::Event& event, std::uint32_t at);
  void on_message(const wire::Reader& body, const wire::OtherMessageView& other, std::uint32_t at);

  Context& context_;
  GuidWatch guids_;
  std::optional<wire::TimelineSchema> schema_;
  State state_ = State::either;
  bool directory_seen_ = false;
  bool event_in_packet_ = false;
  std::int64_t directories_allowed_ = 2;  // on the ack, and on a first activation
  bool activated_again_ = false;
  Time activated_at_{};
  Flow flow_;
  Trend delays_{least_drift.count()};
  Time disturbed_at_{};
  Time events_due_since_ = never;
  std::uint64_t job_captures_when_due_ = 0;
  std::optional<std::uint64_t> stop_barrier_;
  Time stop_seen_at_ = never;
};

}  // namespace pipespec::rules
