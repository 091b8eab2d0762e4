// What pipespec did in a case, in plain words. Failures are grouped by it, and their titles are made from it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "conversation/event.h"
#include "rules/counter_index.h"
#include "rules/finding.h"
#include "wire/framer.h"

namespace pipespec::report {

struct Circumstance {
  // Both end a sentence such as "The program dies when ...".
  std::string kind;    // "the host goes away"
  std::string detail;  // "the host hangs up"; may be empty
  // An ordinary circumstance is part of any capture. A failure that needs an unusual one is put down to it.
  bool unusual = true;
  // If it can put a reader out of step, which then breaks whichever rule comes next: the title for all of that.
  std::string garbled{};

  bool operator==(const Circumstance&) const = default;
};

// Each once, in the order in which they last happened.
using Circumstances = std::vector<Circumstance>;

// Reads the circumstances from the events of a conversation in which pipespec is the host.
class CircumstanceLog {
 public:
  void on(const conversation::Event& event);
  void on_finding(const rules::Finding& finding) {
    if (finding.level == rules::Level::must) at_last_failure_ = circumstances_;
  }
  // What came after the last failure had no part in it.
  const Circumstances& circumstances() const { return at_last_failure_ ? *at_last_failure_ : circumstances_; }

 private:
  struct Connection {
    Time opened_at{};
    wire::Framer heard{};  // up to the client's first directory
    std::optional<rules::CounterIndex> counters{};
    std::optional<wire::Framer> written{};
    bool acked = false;
    bool stalled = false;
    bool left = false;  // by the host, in one direction or both
  };

  void add(Circumstance circumstance);
  static void hear(Connection& connection, Bytes bytes);
  void on_write(Connection& connection, const conversation::Event& event);
  void on_header(const wire::Header& header);
  void on_command(Connection& connection, const wire::Frame& frame, Time now);

  Circumstances circumstances_;
  std::optional<Circumstances> at_last_failure_;
  std::map<conversation::ConnectionId, Connection> connections_;
  std::size_t packets_ = 0;
  std::string flood_detail_;
};

}  // namespace pipespec::report
