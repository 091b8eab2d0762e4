// What a script that plays clients does to a host. A plain handshake is no act, since every such script has one.
#include <map>

#include "host/outbox.h"
#include "rules/limit.h"
#include "rules/packet_checks.h"
#include "search/host_side.h"
#include "wire/packet.h"

namespace pipespec::search {
namespace {

using namespace script::step;
using wire::PacketType;

// Each is well past what a capture needs.
constexpr std::size_t large_body = 4096;
constexpr std::uint32_t many_counters = 64;
constexpr std::size_t crowd_size = 17;
// More rounds of a repeat tell no more.
constexpr std::uint64_t most_rounds = 2 * crowd_size;

Traits kind_from_client(PacketType type) {
  using enum Trait;
  if (!may_send(wire::Sender::client, type)) return traits(unknown_packet);
  if (type == PacketType::metadata) return traits(metadata);
  if (type == PacketType::directory) return traits(directory);
  if (type == PacketType::periodic_selection || type == PacketType::job_selection) return traits(echo);
  return type < PacketType::periodic_capture ? traits(timeline) : traits(capture);
}

bool is_damaged(const wire::Frame& frame) try {
  rules::Findings findings;
  rules::Layouts layouts;
  if (frame.header.type == PacketType::metadata) {
    check_metadata(frame, findings, layouts);
  } else if (frame.header.type == PacketType::directory) {
    check_directory(frame, findings, layouts);
  } else if (!wire::PacketDecoder().decode(frame)) {
    return true;
  }
  return !findings.all().empty();
} catch (const rules::LimitExceeded&) {
  return true;
}

class ClientActs {
 public:
  Acts of(const script::Commands& commands) && {
    for (const script::Command& one : commands) {
      add(one);
      ++command_;
    }
    std::erase_if(acts_, [](Act act) { return act.traits == 0; });
    return std::move(acts_);
  }

 private:
  struct Client {
    rules::Status status{};
    std::optional<std::size_t> silence{};  // its act, for as long as it has sent nothing
    bool open = false;
  };

  void add(const script::Command& one) {
    script::Script script{.allow_huge = true};
    script::Meaning meaning{script};
    one.form->mean(meaning, one.arguments);
    std::uint64_t rounds = 1;
    for (const script::Action& action : meaning.actions) {
      if (const auto* repeat = std::get_if<Repeat>(&action)) rounds = std::min(repeat->count, most_rounds);
      std::visit([this](const auto& step) { on(step); }, action);
    }
    for (; rounds != 0; --rounds) {
      for (const script::Command& inner : one.body) add(inner);
    }
  }

  void act(Traits what) { acts_.push_back({what, command_}); }

  void on(const auto&) {}
  void on(const Cut&) { cut_ = true; }
  void on(Turn turn) {
    current_ = turn.client.value_or(named_);
    if (current_ != Turn::bystander && current_ != Turn::newcomer) named_ = current_;
  }
  void on(Connect connect) {
    if (++open_ == crowd_size) act(traits(Trait::crowd));
    if (connect.order == ByteOrder::big) act(traits(Trait::big_endian));
    clients_[current_] = {{.order = connect.order}, acts_.size(), true};
    act(traits(Trait::silence));
  }
  void on(Control control) {
    if (control == Control::hang_up_all) open_ = 0;
    Client& client = clients_[current_];
    if (control == Control::resume || (!client.open && control != Control::hang_up_all)) return;
    act(traits(control == Control::stall    ? Trait::client_stall
               : control == Control::vanish ? Trait::vanish
                                            : Trait::leave));
    if (control == Control::stall || control == Control::shut_read) return;
    client.open = false;
    open_ -= std::min<std::size_t>(open_, 1);
  }

  void sent(Traits what) {
    Client& client = clients_[current_];
    if (!client.open) return;
    if (const auto silence = std::exchange(client.silence, std::nullopt)) acts_[*silence].traits = 0;
    act(what | (std::exchange(cut_, false) ? traits(Trait::split_body) : 0));
  }

  void on(const Compose& compose) {
    using enum Trait;
    const auto [first, second, third] = compose.numbers;
    const Traits size = std::uint64_t{first} * std::max(second, 1U) > many_counters ? traits(large) : 0;
    switch (compose.kind) {
      case Composed::metadata: return sent(cut_ ? traits(metadata) : 0);
      case Composed::directory: return sent(size | (named_ == current_ ? traits(directory) : 0));
      case Composed::set_directory: return sent(size | traits(directory, third > many_counters ? wide_set : in_set));
      case Composed::shared_directory: return sent(traits(directory, shared));
      case Composed::last_directory: return sent(named_ == current_ ? traits(directory) : 0);
      case Composed::capture: return sent(traits(capture));
      case Composed::events: return sent(size | traits(timeline));
    }
  }

  void on(const Send& send) {
    const rules::Status& status = clients_[current_].status;
    const ByteOrder order = status.order.value_or(native_order);
    ByteVector bytes = host::body_of(send, status, order).value_or(ByteVector());
    if (send.type) bytes = to_bytes(wire::RawPacket{*send.type, std::move(bytes)}, order);
    wire::Framer framer(order);
    for (framer.feed(bytes); framer.next() == wire::Framer::Status::done;) {
      const wire::Frame& frame = framer.frame();
      sent(kind_from_client(frame.header.type) | (is_damaged(frame) ? traits(Trait::damaged) : 0) |
           (frame.header.length > large_body ? traits(Trait::large) : 0));
    }
    const auto header = framer.header();
    if (!framer.partial().empty())
      sent(traits(header && header->length > wire::max_body_size ? Trait::huge_length : Trait::unfinished));
  }

  Acts acts_;
  std::map<std::uint32_t, Client> clients_;
  std::size_t command_ = 0;
  std::size_t open_ = 0;
  std::uint32_t current_ = 1;
  std::uint32_t named_ = 1;
  bool cut_ = false;
};

}  // namespace

std::expected<Acts, std::size_t> HostSide::acts_of(const script::Commands& commands) const {
  return ClientActs().of(commands);
}

}  // namespace pipespec::search
