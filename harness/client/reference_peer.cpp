#include "client/reference_peer.h"

namespace pipespec::client {
namespace {

Settings with_made_up_process(Settings settings) {
  if (settings.process_name.empty()) settings.process_name = "reference-peer";
  if (settings.pid == 0) settings.pid = 4242;
  return settings;
}

}  // namespace

ReferencePeer::ReferencePeer(Settings settings, const wire::Directory& directory)
    : machine_(directory, with_made_up_process(std::move(settings))), program_(*this) {
  machine_.start();
}

void ReferencePeer::on_connect(Time, conversation::PeerOutput& out) {
  machine_.link_down();
  machine_.link_up();
  flush(out);
}

void ReferencePeer::on_bytes(Time time, Bytes bytes, conversation::PeerOutput& out) {
  if (machine_.state() == State::not_connected) return;
  next_job_ = std::max(next_job_, time);
  machine_.feed(bytes);
  auto status = wire::Framer::Status::done;
  while (status == wire::Framer::Status::done) status = machine_.step(time);
  flush(out);
  if (status == wire::Framer::Status::too_long) {
    machine_.link_down();
    out.hung_up = true;
  }
}

void ReferencePeer::on_disconnect(Time, conversation::PeerOutput&) { machine_.link_down(); }

void ReferencePeer::on_wake(Time time, conversation::PeerOutput& out) {
  now_ = time;
  machine_.on_wake(time);
  if (time >= next_job_) {
    program_.run_job();
    next_job_ = time + ReferenceProgram::job_interval;
  }
  flush(out);
}

Time ReferencePeer::wake_time() const {
  return std::min(machine_.wake_time(), machine_.timeline_on() || machine_.captures_jobs() ? next_job_ : never);
}

void ReferencePeer::flush(conversation::PeerOutput& out) {
  machine_.take_output(scratch_);
  append(out.bytes, scratch_);
}

}  // namespace pipespec::client
