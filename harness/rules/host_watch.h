// Judges a host on all of its connections: whether it serves each client that it owes something.
#pragma once

#include <map>

#include "rules/command_watch.h"
#include "rules/standing.h"

namespace pipespec::rules {

// What a script that plays the client waits on.
struct Service {
  bool open = false;  // neither side has ended the connection, or a direction of it
  bool acked = false;
  bool unread = false;     // the host has not read all that the client sent
  bool in_packet = false;  // the client has sent part of a packet
  bool sound = true;       // the host owes this client something
  bool owes_ack = false;   // each of these two has a deadline
  bool owes_reading = false;
  Time progress{};  // when the host last read or acked, or had nothing to read
};

class HostWatch {
 public:
  HostWatch(const Settings& settings, Findings& findings, Checker::PacketListener listener)
      : settings_(settings), findings_(findings), listener_(std::move(listener)) {}

  void on(const conversation::Event& event);
  Time deadline() const;
  // Whether all that was open at `time` has been decided, by an answer or a deadline.
  bool settled(Time time) const;
  // Whether so many clients are connected that the host may turn the next away.
  bool crowded() const;
  Service service(conversation::ConnectionId id) const;
  // The host has failed a client, so going on would only add findings that follow from it.
  bool broken() const { return broken_; }
  // Why the first client that was a culprit was one. Empty if none was.
  std::string_view first_offence() const { return first_offence_; }
  // Of the host, on all connections.
  std::uint64_t packets() const { return packets_; }

 private:
  struct Connection {
    Connection(HostWatch& host, conversation::ConnectionId number);

    conversation::ConnectionId id;
    StandingWatch client;
    CommandWatch commands;
    bool open = true;
    bool stalled = false;
    bool unread = false;
    bool blocked = false;      // the client's socket is full
    bool may_be_full = false;  // the host's socket, before the read that comes next
    bool neglected = false;    // it was full, so the host may have given the client up
    std::uint64_t directories = 0;
    Time progress{};
    Time unread_since{};
    Time last_sent{};      // by the client
    Time last_received{};  // or when the client began to read again
    Time excused_until{};  // the client was not reading, and we may only now see what the host made of that
    Time hung_up_at = never;
  };

  void on_connected(const conversation::Event& event);
  void on_client(Connection& connection, const conversation::Event& event);
  void on_host(Connection& connection, const conversation::Event& event);
  void on_hang_up(Connection& connection);
  void close(Connection& connection);
  void expire(Connection& connection);
  void fail(Connection& connection, RuleId rule, const std::string& message);
  bool owed(const Connection& connection) const;
  Time ack_deadline(const Connection& connection) const;
  Time read_deadline(const Connection& connection) const;
  Time packet_deadline(const Connection& connection) const;
  Time deadline(const Connection& connection) const;

  const Settings& settings_;
  Findings& findings_;
  Findings ignored_;  // what the host sends to a culprit
  Checker::PacketListener listener_;
  std::map<conversation::ConnectionId, Connection> connections_;
  Time now_{};
  Time last_first_ack_{};
  conversation::ConnectionId reached_ = 0;  // the latest connection that the host has been seen to read
  Time crowded_until_{};
  std::size_t open_ = 0;
  std::uint64_t packets_ = 0;
  std::string_view first_offence_;
  bool broken_ = false;
};

}  // namespace pipespec::rules
