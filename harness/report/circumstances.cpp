#include "report/circumstances.h"

#include <fmt/format.h>

#include "rules/limit.h"
#include "rules/packet_checks.h"
#include "wire/packet.h"

namespace pipespec::report {
namespace {

// Each is well past what a capture needs, so that no ordinary case has it by chance.
constexpr Duration late_ack = std::chrono::seconds(1);
constexpr std::size_t many_packets = 100;
constexpr std::size_t many_connections = 10;
constexpr std::uint32_t long_body = 1024;
constexpr std::uint32_t long_period_us = 1'000'000;
constexpr std::uint32_t short_period_us = 1'000;

Circumstance ordinary(std::string kind, std::string detail = {}) { return {std::move(kind), std::move(detail), false}; }
Circumstance malformed(wire::PacketType type) { return {fmt::format("a malformed {} arrives", name_of(type))}; }

Circumstance selection_of(const wire::Frame& frame) {
  if (frame.header.type == wire::PacketType::job_selection) {
    if (!wire::decode_job_selection(frame.body(), frame.order)) return malformed(frame.header.type);
    return ordinary("the host sends a per-job selection");
  }
  const auto selection = wire::decode_periodic_selection(frame.body(), frame.order);
  if (!selection) return malformed(frame.header.type);
  const std::uint32_t period = selection->key.value_or(0);
  if (period == 0 || selection->uids.empty()) return ordinary("the host stops the counters");
  return ordinary("the host selects counters", period >= long_period_us   ? "the host selects a long period"
                                               : period < short_period_us ? "the host selects a short period"
                                                                          : "");
}

bool names_unknown_uid(const wire::Frame& frame, const rules::CounterIndex& index) {
  const auto has_unknown = [&](const auto& selection) {
    return selection && !index.counters.empty() &&
           std::ranges::any_of(selection->uids.to_vector(),
                               [&](std::uint16_t uid) { return index.find(uid) == nullptr; });
  };
  return frame.header.type == wire::PacketType::job_selection
             ? has_unknown(wire::decode_job_selection(frame.body(), frame.order))
             : has_unknown(wire::decode_periodic_selection(frame.body(), frame.order));
}

}  // namespace

void CircumstanceLog::add(Circumstance circumstance) {
  std::erase(circumstances_, circumstance);
  circumstances_.push_back(std::move(circumstance));
}

void CircumstanceLog::on(const conversation::Event& event) {
  using enum conversation::EventKind;
  Connection& connection = connections_[event.connection];
  if (event.kind == connected) {
    connection = {event.time};
    if (event.connection > 1) add({"there is a second connection"});
    if (event.connection >= many_connections) add({"there are many connections"});
  }
  if (event.kind == bytes && event.side == conversation::Side::client) hear(connection, event.bytes);
  if (event.side != conversation::Side::host) return;
  if (event.kind == bytes) on_write(connection, event);
  connection.stalled = event.kind == stalled || (connection.stalled && event.kind != resumed);
  if (event.kind == stalled) add({"the host stops reading for a while"});
  if (event.kind != shut_read && event.kind != shut_write && event.kind != hung_up) return;
  connection.left = true;
  add({"the host goes away", "the host " + describe(event)});
}

void CircumstanceLog::hear(Connection& connection, Bytes bytes) try {
  if (connection.counters) return;
  for (connection.heard.feed(bytes); connection.heard.next() == wire::Framer::Status::done;) {
    if (connection.heard.frame().header.type != wire::PacketType::directory) continue;
    rules::Findings ignored;
    rules::Layouts layouts;
    connection.counters = check_directory(connection.heard.frame(), ignored, layouts).value_or(rules::CounterIndex());
    return;
  }
} catch (const rules::LimitExceeded&) {
  connection.counters.emplace();
}

void CircumstanceLog::on_write(Connection& connection, const conversation::Event& event) {
  if (!connection.written) connection.written.emplace(connection.heard.order());
  wire::Framer& written = *connection.written;
  written.feed(event.bytes);
  std::size_t whole = 0;
  for (; written.next() == wire::Framer::Status::done; ++whole) {
    on_command(connection, written.frame(), event.time);
    on_header(written.frame().header);
  }
  if (whole > 1) add({.kind = "several commands arrive in one read", .garbled = "Commands that share a read are lost"});
  packets_ += whole;
  if (packets_ >= many_packets && connection.stalled)
    flood_detail_ = "the host stops reading, and asks until the socket is full";
  if (packets_ >= many_packets && !connection.left) add({"hundreds of commands arrive", flood_detail_});
  if (written.partial().empty()) return;
  const auto header = written.header();
  if (header) on_header(*header);
  const std::string_view where = !header                                         ? "header arrives in two reads"
                                 : written.partial().size() == wire::header_size ? "body comes after its header"
                                                                                 : "body arrives in two reads";
  add({.kind = "a command arrives in two reads",
       .detail = header && header->length >= wire::max_body_size ? "a header announces a huge length"
                                                                 : fmt::format("a command's {}", where),
       .garbled = "Commands that arrive in two reads are lost"});
}

void CircumstanceLog::on_header(const wire::Header& header) {
  if (header.length >= long_body) add({.kind = "a long packet arrives", .garbled = "Long packets are misread"});
  if (may_send(wire::Sender::host, header.type)) return;
  if (find_kind(header.type) != nullptr) return add({"a packet arrives that only a client may send"});
  if (!is_well_formed(header.type)) return add({"bytes arrive that are no packet"});
  add({.kind = "an unknown packet arrives", .garbled = "Unknown packets are not skipped"});
}

void CircumstanceLog::on_command(Connection& connection, const wire::Frame& frame, Time now) {
  using enum wire::PacketType;
  const wire::PacketType type = frame.header.type;
  if (!may_send(wire::Sender::host, type)) return;
  if (type != ack && !connection.acked) add({"a command comes before the ack"});
  if (type == periodic_selection || type == job_selection) {
    add(selection_of(frame));
    if (connection.counters && names_unknown_uid(frame, *connection.counters))
      add({"the host selects a uid that is not in the directory"});
    return;
  }
  if (frame.header.length != 0) return add({"a command that should be empty has a body"});
  if (type == directory_request) return add(ordinary("the host asks for the directory"));
  if (type == activate_timeline) return add(ordinary("the host activates the timeline"));
  if (type == deactivate_timeline) return add(ordinary("the host deactivates the timeline"));
  if (std::exchange(connection.acked, true)) return add({"a second ack arrives"});
  if (now - connection.opened_at > late_ack) add({"the ack comes late"});
}

}  // namespace pipespec::report
