#include "host/exchange_log.h"

#include <algorithm>

namespace pipespec::host {

void ExchangeLog::on_event(const conversation::Event& event) {
  now_ = event.time;
  connection_ = event.connection;
  if (event.kind == conversation::EventKind::started) played_ = conversation::other(event.side);
  if (event.kind == conversation::EventKind::connected) packets_[connection_] = 0;
  if (event.kind == conversation::EventKind::bytes && event.side == played_)
    return add(event.side, label() + "writes " + std::to_string(event.bytes.size()) + " bytes", 0, event.bytes);
  const bool of_the_run = event.kind >= conversation::EventKind::deadline;
  if (const std::string what = describe(event); !what.empty()) add(event.side, (of_the_run ? "" : label()) + what);
}

std::string ExchangeLog::label() const {
  return played_ == wire::Sender::client ? "[" + std::to_string(connection_) + "] " : "";
}

void ExchangeLog::on_packet(wire::Sender sender, const wire::Frame& frame) {
  const std::string_view name = name_of(frame.header.type);
  if (sender == played_) {
    // The line of the write that completed it.
    std::string& what = lines_.back().what;
    if (what.size() < 120) what.append(what.contains(':') ? ", " : ": ").append(name);
    return;
  }
  const std::uint64_t number = ++packets_[connection_];
  const std::string labelled = played_ == wire::Sender::client ? label().append(name) : "";
  const std::string_view what = labelled.empty() ? name : labelled;
  for (auto line = lines_.rbegin(); line != lines_.rend() && line->first_packet != 0; ++line) {
    if (line->what != what) continue;
    ++line->count;
    return;
  }
  add(sender, std::string(what), number, frame.bytes);
}

void ExchangeLog::add(wire::Sender sender, std::string what, std::uint64_t number, Bytes bytes) {
  // The handshake and the end say most, so a long conversation loses its middle.
  constexpr std::size_t kept_at_start = 10;
  if (lines_.size() >= 80) {
    lines_.erase(lines_.begin() + kept_at_start + 1);
    rules::Exchanged& gap = lines_[kept_at_start];
    gap = {gap.time, wire::Sender::host, "(lines left out)", 1, 0, {}};
  }
  if (!first_time_) first_time_ = now_;
  const Bytes start = bytes.first(std::min<std::size_t>(bytes.size(), 24));
  lines_.push_back({now_ - *first_time_, sender, std::move(what), 1, number, {start.begin(), start.end()}});
}

}  // namespace pipespec::host
