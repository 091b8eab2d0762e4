// Planted faults and legal variants: the reference client, with its settings changed or a filter around it.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "client/reference_peer.h"
#include "wire/packet.h"

namespace pipespec::mutants {

// What a filter sees and may change.
struct Tamper {
  Time now{};
  ByteOrder order = native_order;
  // The packet in hand, header included. Clear it to drop it.
  wire::PacketType type{};
  ByteVector packet;
  std::size_t position_in_read = 0;  // of a command
  Bytes unfinished_command;          // after a read

  std::map<wire::PacketType, int> sent;      // by the client on this connection, this packet included
  std::map<wire::PacketType, int> received;  // the same for commands
  std::map<wire::PacketType, ByteVector> last_sent;
  ByteVector kept;  // for the filter's own use; it outlasts the connection
  int connections = 0;
  Time connected_at{};

  conversation::PeerOutput* out = nullptr;
  std::size_t unread = 0;                   // of what it had sent before now
  ByteVector to_machine;                    // commands that the filter makes up
  std::multimap<Time, ByteVector> delayed;  // output that is not due yet
  std::multimap<Time, ByteVector> delayed_commands;

  ByteVector bytes_of(const wire::Packet& value) const { return to_bytes(value, order); }
  void send(const wire::Packet& value) const { append(out->bytes, bytes_of(value)); }
  void command(const wire::Packet& value) { append(to_machine, bytes_of(value)); }
  void command(wire::PacketType bare) { command(wire::RawPacket{bare, {}}); }
  void die(const char* signal = "SIGABRT") const { out->death = signal; }

  // Offsets count from the start of the packet.
  std::uint32_t word(std::size_t at) const { return wire::Reader(packet, order).record<4>(at).value().u32<0>(); }
  void set_word(std::size_t at, std::uint64_t value) {
    wire::Writer(MutableBytes(packet).subspan(at, 4), order).u32(value);
  }
  std::size_t body_size() const { return packet.size() - wire::header_size; }
  void resize_body(std::size_t size) {
    packet.resize(wire::header_size + size);
    set_word(4, size);
  }
  std::size_t find(std::string_view text) const { return as_text(packet).find(text); }
  wire::Decoded<wire::Packet> decoded() const {
    return wire::PacketDecoder().decode({{type, static_cast<std::uint32_t>(body_size())}, order, packet});
  }
};

using Filter = std::function<void(Tamper&)>;

struct Mutant {
  std::string_view name;
  std::string_view rule{};       // the one rule that it breaks; none for a legal variant
  std::string_view caught_by{};  // a case that shows it
  std::function<void(client::Settings&)> settings{};
  std::function<void(wire::Directory&)> directory{};
  Filter on_packet{};   // each packet on its way to the host
  Filter on_command{};  // each whole command on its way to the machine
  Filter after_read{};
  Filter on_connect{};
  Filter on_disconnect{};

  bool is_legal() const { return !name.empty() && rule.empty(); }
};

// A filter for the packets of one type.
inline Filter on(wire::PacketType type, Filter filter) {
  return [type, filter = std::move(filter)](Tamper& t) {
    if (t.type == type && !t.packet.empty()) filter(t);
  };
}

// A filter that changes the packets of one kind as values. What it leaves in `packet` is replaced, unless it is empty.
template <class Value>
Filter edit(std::function<void(Value&, Tamper&)> change) {
  return [change = std::move(change)](Tamper& t) {
    auto packet = t.decoded();
    if (!packet || !std::holds_alternative<Value>(*packet)) return;
    change(std::get<Value>(*packet), t);
    if (!t.packet.empty()) t.packet = t.bytes_of(*packet);
  };
}

// The same for each timeline message of one kind.
template <class Message>
Filter edit_messages(std::function<void(Message&, Tamper&)> change) {
  return edit<wire::TimelineMessages>([change = std::move(change)](wire::TimelineMessages& packet, Tamper& t) {
    for (wire::Message& message : packet.messages) {
      if (auto* one = std::get_if<Message>(&message)) change(*one, t);
    }
  });
}

inline Mutant of_commands(std::string_view name, std::string_view rule, std::string_view caught_by, Filter filter) {
  return {.name = name, .rule = rule, .caught_by = caught_by, .on_command = std::move(filter)};
}

inline Mutant of_packets(std::string_view name, std::string_view rule, std::string_view caught_by, Filter filter) {
  return {.name = name, .rule = rule, .caught_by = caught_by, .on_packet = std::move(filter)};
}

// A filter that acts only when `condition` holds.
inline Filter when(bool (*condition)(Tamper&), Filter filter) {
  return [condition, filter = std::move(filter)](Tamper& t) {
    if (condition(t)) filter(t);
  };
}

inline void drop(Tamper& t) { t.packet.clear(); }

inline void unlist(wire::Metadata& metadata, std::initializer_list<wire::PacketType> types) {
  std::erase_if(metadata.packets,
                [&](const wire::PacketVersion& entry) { return std::ranges::count(types, entry.type) != 0; });
}

// A client whose clock is so far ahead of the protocol's.
Mutant stamps_ahead_by(Duration drift);

// Faults in one packet, faults in the course of a conversation, those that gatord brings out, and what a checker must
// accept.
std::vector<Mutant> form_faults();
std::vector<Mutant> conversation_faults();
std::vector<Mutant> gatord_faults();
std::vector<Mutant> endurance_faults();
std::vector<Mutant> legal_variants();

inline std::vector<Mutant> planted_faults() {
  std::vector<Mutant> faults = form_faults();
  std::ranges::move(conversation_faults(), std::back_inserter(faults));
  std::ranges::move(gatord_faults(), std::back_inserter(faults));
  std::ranges::move(endurance_faults(), std::back_inserter(faults));
  return faults;
}

inline std::vector<Mutant> all_mutants() {
  std::vector<Mutant> all = planted_faults();
  std::ranges::move(legal_variants(), std::back_inserter(all));
  return all;
}

// A client with the faults of both, under the first one's names.
Mutant both(const Mutant& a, const Mutant& b);

std::unique_ptr<conversation::Peer> make_peer(const Mutant& mutant);

}  // namespace pipespec::mutants
