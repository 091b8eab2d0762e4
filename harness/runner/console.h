// Prints and records connections as they happen, for the mock host and the relay.
#pragma once

#include "base/clock.h"
#include "print/conversation.h"
#include "report/run.h"
#include "rules/checker.h"
#include "runner/host_recorder.h"

namespace pipespec::runner {

// What all connections share.
struct Console {
  print::Output output;
  std::optional<print::Conversation::Style> packets;  // how they are printed, if they are
  std::string record_directory;
  double timeout_scale;

  Time start = base::now();
  std::size_t next_recording = 1;
  std::size_t connections = 0;
  std::size_t failed = 0;
  std::size_t past_limit = 0;
};

class ConsoleConnection {
 public:
  ConsoleConnection(Console& console, std::size_t number);

  void on_event(const conversation::Event& event);
  void on_packet(wire::Sender sender, const wire::Frame& frame);
  void on_finding(const rules::Finding& finding);
  void on_notice(const std::string& text) { say(wire::Sender::host, text); }
  void say(wire::Sender about, const std::string& text);
  // Findings scroll away under the packets, so they are listed again, with their final counts.
  void summarise(const rules::Checker& checker);
  void flush();

 private:
  Console& console_;
  print::Conversation conversation_;
  std::optional<HostRecorder> recorder_;
};

}  // namespace pipespec::runner
