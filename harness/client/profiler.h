// What a profiled program calls. Service implements it for real programs, and ReferencePeer for runs in memory.
#pragma once

#include "client/machine.h"
#include "client/registry.h"

namespace pipespec::client {

class Profiler {
 public:
  // Brackets its own lifetime with pre- and post-job captures, if the host has asked for those.
  class Job {
   public:
    explicit Job(Profiler& profiler) : profiler_(profiler), ticket_(profiler.begin_job()) {}
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    ~Job() {
      if (ticket_ != JobTicket::none) profiler_.end_job(ticket_);
    }

   private:
    Profiler& profiler_;
    JobTicket ticket_;
  };

  // Ends a declaration with its own lifetime.
  class Scoped {
   public:
    Scoped(Profiler& profiler, wire::Guid guid) : profiler_(&profiler), guid_(guid) {}
    Scoped(Scoped&& other) noexcept : profiler_(std::exchange(other.profiler_, nullptr)), guid_(other.guid_) {}
    Scoped& operator=(Scoped other) noexcept {
      std::swap(profiler_, other.profiler_);
      std::swap(guid_, other.guid_);
      return *this;
    }
    ~Scoped() {
      if (profiler_ != nullptr) profiler_->end(guid_);
    }

    wire::Guid guid() const { return guid_; }

   private:
    Profiler* profiler_;
    wire::Guid guid_;
  };

  virtual ~Profiler() = default;

  virtual Counters& counters() = 0;

  // The timeline's lasting structure. Each declaration is kept until it ends, and each host gets them all on
  // activation.
  Registered<wire::Guid> label(std::string_view text);
  wire::Guid entity();
  wire::Guid event_class(wire::Guid name);
  wire::Guid link(wire::RelationshipType type, wire::Guid head, wire::Guid tail, wire::Guid attribute = 0);
  // Ends a declaration, and every link and event class that refers to it. Do not use their GUIDs afterwards.
  virtual void end(wire::Guid guid) = 0;

  // The timeline's passing events. They may be dropped if the host is behind, and are ignored unless timeline_on():
  // a host has activated the timeline, or may be about to.
  virtual bool timeline_on() const = 0;
  // An event of `event_class` happens to `entity`, now and on this thread.
  void event(wire::Guid entity, wire::Guid event_class);
  // Sends all the messages or none. So that no GUID can go undeclared, refer only to the lasting structure and to
  // earlier messages of the same call.
  virtual void record(std::span<const wire::Message> messages) = 0;
  // For record(): a GUID, and an event here and now, that are never given out again.
  wire::Guid new_guid() { return next_guid_.fetch_add(1, std::memory_order_relaxed); }
  wire::Event new_event() { return {static_cast<std::uint64_t>(now().count()), thread_id(), new_guid()}; }

 private:
  virtual Time now() const = 0;
  virtual std::uint64_t thread_id() const = 0;
  virtual JobTicket begin_job() = 0;
  virtual void end_job(JobTicket ticket) = 0;
  virtual bool declare(const wire::Message& message) = 0;

  template <class Declared>
  wire::Guid declared(const Declared& message) {
    declare(message);
    return message.guid;
  }

  std::atomic<wire::Guid> next_guid_ = 1;
};

}  // namespace pipespec::client
