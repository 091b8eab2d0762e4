// How much a host owes one client. The rules for clients decide that, from the client's bytes alone.
#pragma once

#include "rules/connection_watch.h"

namespace pipespec::rules {

// It only ever falls.
enum class Standing : std::uint8_t {
  legal,     // the host must serve it
  doubtful,  // a strict host may object to it, so a failure to serve it is only a `should`
  culprit,   // the host owes it nothing
};

class StandingWatch {
 public:
  explicit StandingWatch(Checker::PacketListener listener);
  StandingWatch(const StandingWatch&) = delete;
  StandingWatch& operator=(const StandingWatch&) = delete;

  void on_bytes(Bytes bytes);
  void on_command(const wire::Frame& frame);
  // `why` must outlive the checker.
  void lower(Standing standing, std::string_view why);
  // A host may object to a packet before all of it has come.
  void judge_unfinished();

  Standing standing() const { return standing_; }
  std::string_view why() const { return why_; }
  const Status& status() const { return watch_.status(); }
  // How much has come of a packet that is not yet whole.
  std::size_t unfinished() const { return watch_.framer().partial().size(); }

 private:
  void on_packet(const wire::Frame& frame);
  void judge_length(const wire::Header& header);

  Settings settings_{Source::recording};
  Findings findings_;
  ClockWatch clock_;
  Checker::PacketListener listener_;
  ConnectionWatch watch_{Context{settings_, findings_, clock_}, listener_};
  Standing standing_ = Standing::legal;
  std::string_view why_;
  bool acked_ = false;
  bool selected_periodic_ = false;
  bool selected_jobs_ = false;
};

}  // namespace pipespec::rules
