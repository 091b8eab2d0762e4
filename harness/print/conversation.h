// Prints one connection, from a file or as it happens: both sides' packets, and in text what else happened.
#pragma once

#include "conversation/event.h"
#include "print/printer.h"

namespace pipespec::print {

class Conversation {
 public:
  enum class Style : std::uint8_t { text, text_and_hex, json };

  // `connection` counts from 1, and is 0 for a recording. Times are printed from `start`.
  Conversation(Output& output, Style style, std::size_t connection = 0, Time start = {});

  // Call it for bytes too, before the packets that they complete: those take the event's time.
  void on_event(const conversation::Event& event);
  std::optional<Damage> on_packet(wire::Sender sender, const wire::Frame& frame);
  // A line of text about one side. It must be printable already.
  void say(wire::Sender sender, std::string_view text);

 private:
  Output& output_;
  Style style_;
  std::unique_ptr<Printer> printer_;
  std::size_t connection_;
  Time start_;
  Duration time_{};
  std::uint64_t client_packets_ = 0;
  std::uint64_t host_packets_ = 0;
};

}  // namespace pipespec::print
