#include "process/program_watch.h"

namespace pipespec::process {

ProgramWatch::ProgramWatch(ClientProcess* process, const base::FileDescriptor& connection, Duration wrapper_patience)
    : process_(process),
      peer_(connection),
      wrapper_patience_(wrapper_patience),
      command_ended_early_(process != nullptr && process->pid() != peer_.pid() && reaped(process->pid())) {}

std::optional<conversation::Ending> ProgramWatch::reaped(pid_t pid) const {
  if (process_ == nullptr || !process_->endings().contains(pid)) return std::nullopt;
  return process_->endings().at(pid);
}

std::optional<conversation::Ending> ProgramWatch::poll(Time now, bool connection_open) {
  auto ending = decide(now, connection_open);
  if (ending && process_ != nullptr) ending->output = process_->output();
  return ending;
}

std::optional<conversation::Ending> ProgramWatch::decide(Time now, bool connection_open) {
  if (peer_ended_at_ == never && peer_.ended()) {
    peer_ended_at_ = now;
    peer_ending_ = peer_.ending();
  }
  peer_ending_ = reaped(peer_.pid()).value_or(peer_ending_);
  if (peer_ending_.is_death()) return peer_ending_;
  auto command = process_ != nullptr && !command_ended_early_ ? reaped(process_->pid()) : std::nullopt;
  if (command && command->is_death()) return command;

  if (process_ != nullptr && (handed_over_ || process_->all_ended())) {
    for (const auto& [pid, ending] : process_->endings()) {
      if (ending.is_death() && peer_ending_.status && !ended_before_handover_.contains(pid)) return ending;
    }
    if (process_->all_ended()) return peer_ending_;
  }
  if (peer_ended_at_ == never && process_ != nullptr) ended_before_handover_ = process_->endings();
  if (undecided_until() == never) return std::nullopt;

  // A clean exit that leaves orphans, or leaves the connection open, is a program that has put itself in the
  // background.
  const bool left_orphans = process_ != nullptr && reaped(process_->pid()) && reaped(peer_.pid());
  if (!left_orphans && now < undecided_until()) return std::nullopt;
  handed_over_ = left_orphans || connection_open;
  return handed_over_ ? std::nullopt : std::optional(peer_ending_);
}

}  // namespace pipespec::process
