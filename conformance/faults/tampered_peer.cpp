#include "mutant.h"

namespace pipespec::mutants {
namespace {

template <class Value>
Value changed(Value value, const std::function<void(Value&)>& change) {
  if (change) change(value);
  return value;
}

class TamperedPeer final : public conversation::Peer {
 public:
  explicit TamperedPeer(const Mutant& mutant)
      : mutant_(mutant),
        inner_(changed(client::Settings{}, mutant.settings),
               changed(client::reference_registry().directory(), mutant.directory)) {
    tamper_.order = inner_.machine().settings().order;
  }

  void on_connect(Time now, conversation::PeerOutput& out) override {
    enter(now, out);
    tamper_.sent = tamper_.received = {};
    tamper_.last_sent = {};
    tamper_.unread = 0;
    tamper_.connected_at = now;
    ++tamper_.connections;
    commands_.emplace(tamper_.order);
    inner_.on_connect(now, inner_out_);
    forward();
    apply(mutant_.on_connect);
    forward();
  }

  void on_bytes(Time now, Bytes bytes, conversation::PeerOutput& out) override {
    enter(now, out);
    commands_->feed(bytes);
    for (tamper_.position_in_read = 0; !out.hung_up && commands_->next() == wire::Framer::Status::done;
         ++tamper_.position_in_read) {
      take(commands_->frame(), tamper_.received, mutant_.on_command);
      tamper_.to_machine.insert(tamper_.to_machine.begin(), tamper_.packet.begin(), tamper_.packet.end());
      forward();
    }
    tamper_.unfinished_command = commands_->partial();
    apply(mutant_.after_read);
    forward();
  }

  void on_disconnect(Time now, conversation::PeerOutput& out) override {
    enter(now, out);
    apply(mutant_.on_disconnect);
    tamper_.delayed = tamper_.delayed_commands = {};
    inner_.on_disconnect(now, inner_out_);
  }

  void on_wake(Time now, conversation::PeerOutput& out) override {
    enter(now, out);
    move_due(tamper_.delayed, out.bytes);
    move_due(tamper_.delayed_commands, tamper_.to_machine);
    if (inner_.wake_time() <= now) inner_.on_wake(now, inner_out_);
    forward();
  }

  Time wake_time() const override {
    const auto first = [](const auto& delayed) { return delayed.empty() ? never : delayed.begin()->first; };
    return std::min({inner_.wake_time(), first(tamper_.delayed), first(tamper_.delayed_commands)});
  }

 private:
  void enter(Time now, conversation::PeerOutput& out) {
    if (std::exchange(tamper_.now, now) != now) tamper_.unread = out.bytes.size();
    tamper_.out = &out;
  }

  void apply(const Filter& filter) {
    if (filter) filter(tamper_);
  }

  void take(const wire::Frame& frame, std::map<wire::PacketType, int>& counts, const Filter& filter) {
    tamper_.type = frame.header.type;
    tamper_.packet.assign(frame.bytes.begin(), frame.bytes.end());
    ++counts[tamper_.type];
    apply(filter);
  }

  void move_due(std::multimap<Time, ByteVector>& delayed, ByteVector& to) const {
    for (; !delayed.empty() && delayed.begin()->first <= tamper_.now; delayed.erase(delayed.begin()))
      append(to, delayed.begin()->second);
  }

  // Gives the machine its commands, and passes what it sends through the filter.
  void forward() {
    if (!tamper_.to_machine.empty()) inner_.on_bytes(tamper_.now, std::exchange(tamper_.to_machine, {}), inner_out_);
    const conversation::PeerOutput sent = std::exchange(inner_out_, {});
    wire::Framer framer(tamper_.order);
    framer.feed(sent.bytes);
    while (!tamper_.out->hung_up && framer.next() == wire::Framer::Status::done) {
      take(framer.frame(), tamper_.sent, mutant_.on_packet);
      append(tamper_.out->bytes, tamper_.packet);
      tamper_.last_sent[tamper_.type] = tamper_.packet;
    }
    tamper_.out->hung_up |= sent.hung_up;
  }

  const Mutant& mutant_;
  client::ReferencePeer inner_;
  conversation::PeerOutput inner_out_;
  Tamper tamper_;
  std::optional<wire::Framer> commands_;
};

template <class Function>
Function in_turn(const Function& first, const Function& second) {
  if (!first || !second) return first ? first : second;
  return [first, second](auto& value) {
    first(value);
    second(value);
  };
}

// The second filter sees a packet only if the first has left it as it was.
Filter either(const Filter& first, const Filter& second) {
  if (!first || !second) return first ? first : second;
  return [first, second](Tamper& t) {
    const ByteVector before = t.packet;
    first(t);
    if (t.packet == before) second(t);
  };
}

}  // namespace

Mutant both(const Mutant& a, const Mutant& b) {
  return {a.name,
          a.rule,
          a.caught_by,
          in_turn(a.settings, b.settings),
          in_turn(a.directory, b.directory),
          either(a.on_packet, b.on_packet),
          either(a.on_command, b.on_command),
          in_turn(a.after_read, b.after_read),
          in_turn(a.on_connect, b.on_connect),
          in_turn(a.on_disconnect, b.on_disconnect)};
}

std::unique_ptr<conversation::Peer> make_peer(const Mutant& mutant) { return std::make_unique<TamperedPeer>(mutant); }

}  // namespace pipespec::mutants
