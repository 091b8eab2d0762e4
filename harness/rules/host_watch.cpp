#include "rules/host_watch.h"

#include "base/text.h"

namespace pipespec::rules {
namespace {

using conversation::EventKind;

// A careful host limits its clients. A board runs a handful of profiled programs, so it must take the first number,
// should take the second, and may turn away the rest.
constexpr std::size_t clients_owed = 16;
constexpr std::size_t clients_wished_for = 64;
// Fewer bytes than this fill no socket, even in the shortest commands.
constexpr std::size_t least_to_fill = 512;

}  // namespace

HostWatch::Connection::Connection(HostWatch& host, conversation::ConnectionId number)
    : id(number),
      client([this, &host](wire::Sender sender, const wire::Frame& frame) {
        if (frame.header.type == wire::PacketType::metadata) commands.on_metadata();
        if (host.listener_) host.listener_(sender, frame);
      }),
      commands(host.findings_, host.settings_.source == Source::live ? &client.status() : nullptr) {}

void HostWatch::on(const conversation::Event& event) {
  now_ = event.time;
  switch (event.kind) {
    case EventKind::connected: return on_connected(event);
    case EventKind::refused:
      if (crowded()) return;
      broken_ = true;
      return findings_.report("host.listens", fmt::format("no connection could be made for {}",
                                                          base::duration_text(Duration(event.amount))));
    case EventKind::deadline:
      for (auto& [id, connection] : connections_) expire(connection);
      return;
    case EventKind::ended: return connections_.clear();
    case EventKind::finished:
      for (auto& [id, connection] : connections_) {
        if (settings_.source == Source::recording) connection.commands.give_up("the file is cut short");
      }
      return;
    default: break;
  }
  if (settings_.source == Source::recording && connections_.empty()) on_connected(event);
  if (event.kind == EventKind::took) reached_ = std::max(reached_, event.connection);
  const auto found = connections_.find(event.connection);
  if (found == connections_.end()) return;
  Connection& connection = found->second;
  event.side == conversation::Side::client ? on_client(connection, event) : on_host(connection, event);
  if (connection.client.standing() != Standing::culprit) return;
  connection.commands.report_to(ignored_);
  const bool own_doing = event.kind == EventKind::bytes && event.side == conversation::Side::client && connection.open;
  if (own_doing && first_offence_.empty()) first_offence_ = connection.client.why();
}

void HostWatch::on_connected(const conversation::Event& event) {
  // Memory does not grow with the number of connections that have ended.
  std::erase_if(connections_, [](const auto& entry) { return !entry.second.open && entry.second.hung_up_at == never; });
  const auto [entry, is_new] = connections_.try_emplace(event.connection, *this, event.connection);
  if (!is_new) return;
  Connection& connection = entry->second;
  connection.progress = connection.last_sent = now_;
  if (++open_ > clients_owed) connection.client.lower(Standing::doubtful, "more than 16 clients were connected");
  if (open_ > clients_wished_for || now_ < crowded_until_)
    connection.client.lower(Standing::culprit, "more than 64 clients were connected");
}

void HostWatch::on_client(Connection& connection, const conversation::Event& event) {
  switch (event.kind) {
    case EventKind::bytes: {
      if (!std::exchange(connection.unread, true)) connection.progress = connection.unread_since = now_;
      const Status& status = connection.client.status();
      const bool had_metadata = status.metadata.has_value();
      connection.client.on_bytes(event.bytes);
      connection.last_sent = now_;
      connection.blocked = false;
      if (status.metadata && !had_metadata) connection.progress = now_;
      if (std::exchange(connection.directories, status.directories) != status.directories && status.counters)
        connection.commands.on_directory(*status.counters);
      return;
    }
    case EventKind::filled: connection.blocked = true; return;
    case EventKind::stalled: connection.stalled = true; return;
    case EventKind::resumed:
      connection.stalled = false;
      connection.progress = connection.last_received = now_;
      connection.excused_until = now_ + settings_.grace();
      return;
    case EventKind::shut_read:
    case EventKind::shut_write:
    case EventKind::hung_up: return close(connection);
    default: return;
  }
}

void HostWatch::on_host(Connection& connection, const conversation::Event& event) {
  if (event.kind == EventKind::hung_up) return on_hang_up(connection);
  if (event.kind == EventKind::took) {
    connection.unread = event.amount != 0;
    connection.progress = now_;
  }
  connection.may_be_full |= event.kind == EventKind::filled;
  if (event.kind != EventKind::bytes) return;
  connection.neglected |= std::exchange(connection.may_be_full, false) && event.bytes.size() >= least_to_fill;
  CommandWatch& commands = connection.commands;
  const bool was_acked = commands.acked();
  connection.last_received = now_;
  commands.feed(event.bytes);
  while (const wire::Frame* frame = commands.next()) {
    ++packets_;
    connection.client.on_command(*frame);
    if (listener_) listener_(wire::Sender::host, *frame);
  }
  if (commands.acked() && !was_acked) connection.progress = last_first_ack_ = now_;
  broken_ |= commands.lost() && connection.client.standing() != Standing::culprit;
}

void HostWatch::on_hang_up(Connection& connection) {
  StandingWatch& client = connection.client;
  client.judge_unfinished();
  // A host may guard itself with timeouts, so long as they leave a slow client some room.
  if (now_ - connection.last_sent > settings_.survival() * 3 / 4) {
    if (!client.status().metadata)
      client.lower(Standing::culprit, "the client was silent for long before its metadata");
    if (client.unfinished() != 0 || client.status().directories == 0)
      client.lower(Standing::doubtful, "the client had stopped for long, inside a packet or before its directory");
  }
  if (owed(connection) && now_ >= connection.excused_until) connection.hung_up_at = now_;
  close(connection);
}

void HostWatch::close(Connection& connection) {
  // The host needs a moment to see a crowd leave.
  if (std::exchange(connection.open, false) && open_-- > clients_wished_for)
    crowded_until_ = now_ + (settings_.survival() / 2);
}

// A host may block on a client that does not read, or hang up on it, as gatord does.
bool HostWatch::owed(const Connection& connection) const {
  return connection.open && !connection.stalled && !connection.neglected &&
         connection.client.standing() != Standing::culprit && !connection.commands.lost() &&
         settings_.source == Source::live;
}

// A host that is slow with each ack keeps the next client waiting, but has not shut it out. Nor has one that is still
// working through the connections that were queued before it, though their clients have gone.
Time HostWatch::ack_deadline(const Connection& connection) const {
  if (!owed(connection) || connection.commands.acked() || !connection.client.status().metadata) return never;
  constexpr conversation::ConnectionId longest_queue = 256;  // twice the usual argument of listen()
  constexpr int queued_in_a_patience = 20;                   // 200 ms each
  const auto queued = std::min(connection.id - std::min(connection.id, reached_ + 1), longest_queue);
  return std::max(connection.progress, last_first_ack_) + settings_.patience() +
         (settings_.patience() * queued / queued_in_a_patience);
}

// A host may leave a packet in the socket until all of it is there, if all of it fits.
Time HostWatch::read_deadline(const Connection& connection) const {
  if (!owed(connection) || !connection.commands.acked() || !connection.unread) return never;
  return connection.client.unfinished() == 0 || connection.blocked ? connection.progress + settings_.patience() : never;
}

Time HostWatch::packet_deadline(const Connection& connection) const {
  return owed(connection) && connection.commands.in_packet() ? connection.last_received + settings_.patience() : never;
}

Time HostWatch::deadline(const Connection& connection) const {
  // A dying program's connections close first, so a hang-up is judged once it has had time to end.
  if (connection.hung_up_at != never) return connection.hung_up_at + (settings_.survival() / 2);
  return packet_deadline(connection) != never ? packet_deadline(connection)
                                              : std::min(ack_deadline(connection), read_deadline(connection));
}

Time HostWatch::deadline() const {
  Time first = never;
  for (const auto& [id, connection] : connections_) first = std::min(first, deadline(connection));
  return first;
}

bool HostWatch::settled(Time time) const {
  return std::ranges::all_of(connections_, [&](const auto& entry) {
    const Connection& connection = entry.second;
    const Time due = deadline(connection);
    return due == never || (due == read_deadline(connection) && connection.unread_since > time);
  });
}

bool HostWatch::crowded() const { return open_ >= clients_owed || now_ < crowded_until_; }

void HostWatch::expire(Connection& connection) {
  if (now_ < deadline(connection)) return;
  const std::string waited = base::duration_text(settings_.patience());
  const Status& status = connection.client.status();
  if (std::exchange(connection.hung_up_at, never) != never) {
    fail(connection, "host.connection-kept",
         fmt::format("the host hung up on connection {}, which had sent {}{}", connection.id,
                     base::counted(status.packets, "legal packet"),
                     connection.client.unfinished() != 0 ? " and part of another" : ""));
  } else if (connection.commands.in_packet()) {
    connection.commands.give_up("the host stopped");
    broken_ = true;
  } else if (!connection.commands.acked()) {
    fail(connection, "host.acks",
         fmt::format("connection {} got no ack within {} of its metadata", connection.id,
                     base::duration_text(ack_deadline(connection) - connection.progress)));
  } else {
    fail(
        connection, "host.reads",
        fmt::format("the host read nothing from connection {} for {}, though data was waiting", connection.id, waited));
  }
}

void HostWatch::fail(Connection& connection, RuleId rule, const std::string& message) {
  const bool legal = connection.client.standing() == Standing::legal;
  // One silence is one finding: the first wait that failed.
  if (!broken_) {
    findings_.add({.rule = rule,
                   .level = legal ? rule->level : Level::should,
                   .message = message,
                   .excuse = connection.client.why()});
  }
  broken_ |= legal;
  close(connection);
}

Service HostWatch::service(conversation::ConnectionId id) const {
  const auto found = connections_.find(id);
  if (found == connections_.end()) return {};
  const Connection& connection = found->second;
  return {.open = connection.open,
          .acked = connection.commands.acked(),
          .unread = connection.unread,
          .in_packet = connection.client.unfinished() != 0,
          .sound = connection.client.standing() != Standing::culprit,
          .owes_ack = ack_deadline(connection) != never,
          .owes_reading = read_deadline(connection) != never,
          .progress = connection.progress};
}

}  // namespace pipespec::rules
