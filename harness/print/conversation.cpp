#include "print/conversation.h"

#include "base/text.h"

namespace pipespec::print {

Conversation::Conversation(Output& output, Style style, std::size_t connection, Time start)
    : output_(output),
      style_(style),
      printer_(style == Style::json ? json_printer(output) : text_printer(output, style == Style::text_and_hex)),
      connection_(connection),
      start_(start) {}

void Conversation::on_event(const conversation::Event& event) {
  using enum conversation::EventKind;
  time_ = event.time - start_;
  switch (event.kind) {
    case connected: return say(wire::Sender::client, "connects");
    case stalled: return say(wire::Sender::host, "is not reading");
    case resumed: return say(wire::Sender::host, "reads again");
    case host_shut_read: return say(wire::Sender::host, "shuts down its reading side");
    case host_shut_write: return say(wire::Sender::host, "shuts down its writing side");
    case host_hung_up: return say(wire::Sender::host, "hangs up");
    case client_hung_up: return say(wire::Sender::client, "hangs up");
    case deadline: return say(wire::Sender::host, "stops waiting");
    case outgrew:
      return say(wire::Sender::client, "passes the memory limit of " + std::to_string(event.mebibytes) + " MiB");
    case ended: {
      const std::string& output = event.ending.output;
      return say(wire::Sender::client, base::printable("the program " + describe(event.ending) +
                                                       (output.empty() ? "" : "; it printed: " + output)));
    }
    default: return;
  }
}

std::optional<Damage> Conversation::on_packet(wire::Sender sender, const wire::Frame& frame) {
  const std::uint64_t number = ++(sender == wire::Sender::client ? client_packets_ : host_packets_);
  return printer_->print({sender, number, connection_, time_}, frame);
}

void Conversation::say(wire::Sender sender, std::string_view text) {
  if (style_ == Style::json) return;
  put_speaker(output_, {sender, 0, connection_, time_});
  output_.put(text, "\n");
}

}  // namespace pipespec::print
