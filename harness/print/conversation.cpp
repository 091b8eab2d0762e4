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
  time_ = event.time - start_;
  std::string what = describe(event);
  if (event.kind == conversation::EventKind::ended) what.insert(0, "the program ");
  if (!event.ending.output.empty()) what += "; it printed: " + event.ending.output;
  if (!what.empty()) say(event.side, base::printable(what));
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
