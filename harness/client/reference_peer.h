// The reference client in memory: the service's machine and pipespec-client's program, with a made-up clock.
#pragma once

#include "client/reference_program.h"
#include "conversation/peer.h"

namespace pipespec::client {

class ReferencePeer final : public conversation::Peer, private Profiler {
 public:
  explicit ReferencePeer(Settings settings = {}, const wire::Directory& directory = reference_registry().directory());

  void on_connect(Time time, conversation::PeerOutput& out) override;
  void on_bytes(Time time, Bytes bytes, conversation::PeerOutput& out) override;
  void on_disconnect(Time time, conversation::PeerOutput& out) override;
  void on_wake(Time time, conversation::PeerOutput& out) override;
  // Jobs wake it only while the host would see them, so a long quiet wait costs nothing.
  Time wake_time() const override;

  const Machine& machine() const { return machine_; }

 private:
  Counters& counters() override { return machine_.counters(); }
  bool timeline_on() const override { return machine_.timeline_on(); }
  void record(std::span<const wire::Message> messages) override { machine_.record(messages); }
  void end(wire::Guid guid) override { machine_.end(guid); }
  Time now() const override { return now_; }
  std::uint64_t thread_id() const override { return 7; }
  JobTicket begin_job() override { return machine_.begin_job(now_); }
  void end_job(JobTicket ticket) override { machine_.end_job(now_, ticket); }
  bool declare(const wire::Message& message) override { return machine_.declare(message); }

  void flush(conversation::PeerOutput& out);

  Machine machine_;
  ReferenceProgram program_;
  ByteVector scratch_;
  Time now_{};
  Time next_job_{};
};

}  // namespace pipespec::client
