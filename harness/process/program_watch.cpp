#include "process/program_watch.h"

#include <algorithm>

#include "process/proc.h"

namespace pipespec::process {

ProgramWatch::ProgramWatch(Program* process, const base::FileDescriptor& connection, Duration wrapper_patience)
    : process_(process),
      peer_(connection),
      peers_family_(peer_.pid()),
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

  // A clean exit that leaves orphans, or leaves the connection to another process, is a program that has put itself in
  // the background. An end whose status nobody saw may have been a death, so it is never taken for that.
  const bool left_orphans = process_ != nullptr && reaped(process_->pid()) && reaped(peer_.pid());
  if (!left_orphans && now < undecided_until()) return std::nullopt;
  handed_over_ = peer_ending_.status && (left_orphans || (connection_open && (process_ == nullptr || has_heir())));
  return handed_over_ ? std::nullopt : std::optional(peer_ending_);
}

// Whether a process is left that the peer may have forked. A wrapper's own children do not count: they have a parent.
bool ProgramWatch::has_heir() {
  if (process_ == nullptr) return !peers_family_.pids().empty();
  const std::vector<pid_t> pids = process_->family().pids();
  return std::ranges::any_of(pids, [&](pid_t pid) {
    const auto stat = stat_of(pid);
    return stat && pid != process_->pid() && !std::ranges::binary_search(pids, stat->parent);
  });
}

std::string ProgramWatch::doubt(bool connection_open) {
  if (stat_of(peer_.pid()).value_or(ProcessStat{}).state == 'T')
    return "the program is stopped by a signal, so it is not known to have survived";
  if (!handed_over_ && peer_.ended()) return "the program ended as the case did, so it is not known to have survived";
  // A death closes the connection, and the supervisor hears of its own child's.
  if (connection_open || (process_ != nullptr && !handed_over_ && peer_.pid() == process_->pid())) return "";
  if (handed_over_)
    return has_heir() ? "" : "the program left its connection to a process that pipespec cannot see to have survived";
  if (peer_.visible()) return "";
  return "pipespec cannot see the program's process, so it is not known to have survived; run both in one PID "
         "namespace, as one user";
}

}  // namespace pipespec::process
