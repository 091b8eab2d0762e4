// For tests: totals of the packets that a host received.
#pragma once

#include <map>
#include <sstream>
#include <unordered_set>

#include "client/timeline.h"
#include "wire/packet.h"

namespace pipespec::client {

struct Received {
  int directories = 0;
  std::size_t captures = 0;
  std::map<std::uint16_t, std::uint64_t> sums;  // by uid
  std::size_t events = 0;                       // the program's own
  std::unordered_set<wire::Guid> declared;
  std::size_t undeclared = 0;  // links with an end that had not been declared
  std::uint64_t dropped_records = 0;
  std::uint64_t dropped_captures = 0;

  void add(const wire::Packet& packet) {
    if (std::holds_alternative<wire::Directory>(packet)) ++directories;
    if (const auto* capture = std::get_if<wire::Capture>(&packet)) {
      ++captures;
      for (const wire::Sample sample : capture->samples) sums[sample.uid] += sample.value;
    }
    if (const auto* timeline = std::get_if<wire::TimelineMessages>(&packet)) add(timeline->messages);
  }

 private:
  void add(const std::vector<wire::Message>& messages) {
    const auto* first = std::get_if<wire::Label>(&messages.at(0));
    const bool is_notice = first != nullptr && first->text == drop_event_name;
    for (const wire::Message& message : messages) {
      if (const auto* link = std::get_if<wire::Relationship>(&message))
        undeclared += declared.contains(link->head) && declared.contains(link->tail) ? 0 : 1;
      if (const auto* label = std::get_if<wire::Label>(&message); label != nullptr && label != first && is_notice)
        add_drops(label->text);
      if (std::holds_alternative<wire::Event>(message) && !is_notice) ++events;
      std::visit(Overloaded{[&](const auto& one) { declared.insert(one.guid); }, [](const wire::OtherMessage&) {}},
                 message);
    }
  }

  void add_drops(const std::string& text) {
    std::string word;
    std::uint64_t records = 0;
    std::uint64_t lost_captures = 0;
    std::istringstream(text) >> word >> records >> word >> word >> lost_captures;
    dropped_records += records;
    dropped_captures += lost_captures;
  }
};

}  // namespace pipespec::client
