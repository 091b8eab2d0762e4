#include "generate/clients.h"

#include <array>

#include "generate/packets.h"
#include "generate/placement.h"
#include "generate/streams.h"

namespace pipespec::generate {
namespace {

using namespace std::chrono_literals;
using script::command;
using script::Commands;
using wire::PacketType;
using Count = std::uint64_t;

class ClientMoves {
 public:
  explicit ClientMoves(Choices& choices) : choices_(choices), hostile_(!choices.one_in(3)) {}

  std::vector<Commands> all() && {
    if (!choices_.one_in(4)) moves_.push_back({command("bystander")});
    const Count clients = 1 + choices_.up_to(orders_.size() - 1);
    choices_.repeat(6, 16, [&] {
      const Count client = choices_.up_to(clients - 1);
      std::optional<ByteOrder>& order = orders_[client];
      Commands move = order ? deed(order) : arrival(order);
      move.insert(move.begin(), command("client", {client + 1}));
      moves_.push_back(std::move(move));
    });
    moves_.push_back({command("expect service")});
    return std::move(moves_);
  }

 private:
  // Generated as the codecs' fuzzers do, placed anywhere, and perhaps damaged by their mutator.
  script::Command generated(PacketType type, ByteOrder order, bool damaged) {
    constexpr std::size_t longest = 1 << 16;  // or no script would be short
    const wire::Packet value = packet(choices_, type);
    const auto* counters = std::get_if<wire::Directory>(&value);
    const auto* hello = std::get_if<wire::Metadata>(&value);
    const ByteVector whole = counters != nullptr ? place(*counters, order, {}, choices_)
                             : hello != nullptr  ? place(*hello, order, choices_)
                                                 : to_bytes(value, order);
    if (whole.size() > longest) return command(type == PacketType::metadata ? "metadata" : "directory");
    ByteVector body(whole.begin() + wire::header_size, whole.end());
    if (damaged) damage(choices_, body, order);
    script::Command send = command("send", {Count{word_of(type)}});
    if (!body.empty()) send.arguments.emplace_back(std::move(body));
    return send;
  }

  script::Command cut_up() {
    return choices_.one_in(8) ? command("cut every", {choices_.pick<Count>({61, 1000})})
                              : command("cut", {1 + choices_.up_to(30)});
  }

  Commands arrival(std::optional<ByteOrder>& order) {
    order = choices_.one_in(3) ? ByteOrder::big : ByteOrder::little;
    const bool big = order == ByteOrder::big;
    const script::Command connect = command(big ? "connect big-endian" : "connect");
    const Count max_length = choices_.pick<Count>({1 << 24, 1 << 24, 4096, 256, 0xffffffff});
    switch (choices_.up_to(11)) {
      case 0: return {connect};
      case 1:
        return {connect, command("cut", {1 + choices_.up_to(60)}), command("metadata"), command("expect ack"),
                command("directory")};
      case 2:
      case 3:
        return {connect, generated(PacketType::metadata, *order, hostile_ && choices_.one_in(2)),
                command("expect ack")};
      case 4:
        order.reset();
        return {connect, command("stall"), command("metadata"), command("expect read"), pause(), command("vanish")};
      default: return {command(big ? "hello big-endian" : "hello", {max_length}), command("directory")};
    }
  }

  script::Command pause() { return command("wait", {Duration(choices_.pick({10ms, 50ms, 300ms}))}); }

  script::Command directory_of_some_shape() {
    const auto some = [&] { return choices_.pick<Count>({1, 2, 20, 100, 1000}); };
    const auto few = [&] { return choices_.pick<Count>({1, 2, 20}); };
    switch (choices_.up_to(hostile_ ? 5 : 3)) {
      case 0: return command("directory again");
      case 1: return command("directory", {choices_.pick<Count>({0, 1, 300, 3000})});
      case 2: return command("directory cores", {some(), choices_.pick<Count>({2, 8, 255, 256, 4096})});
      case 3: return command("directory set", {few(), few(), choices_.pick<Count>({1, 4, 0})});
      case 4: return command("directory set", {few(), few(), choices_.edgy(0xffff)});
      default:
        return command("directory shared",
                       {some(), std::min<Count>(some(), 100), choices_.pick<Count>({0, 100, 4000})});
    }
  }

  script::Command some_packet(ByteOrder order) {
    constexpr PacketType legal[] = {PacketType::directory, PacketType::timeline_directory};
    switch (choices_.up_to(hostile_ ? 9 : 4)) {
      case 0: return command("events", {choices_.pick<Count>({1, 10, 200, 3000})});
      case 1: return command("capture");
      case 2:
      case 3: return directory_of_some_shape();
      case 4: return generated(legal[choices_.up_to(1)], order, false);
      case 5:
        return generated(choices_.one_in(4) ? unknown_packet_type(choices_) : packet_type(choices_), order, false);
      case 6:
      case 7: return generated(PacketType::directory, order, true);
      default: return generated(packet_type(choices_), order, true);
    }
  }

  // A host may set aside what it would accept, so a length is either modest or past all reason.
  Commands unfinished_packet() {
    const Count length = choices_.pick<Count>({1, 100, 1 << 20, 1 << 30, 0x80000000, 0xfffffff8, 0xffffffff});
    if (choices_.one_in(3))
      return {command("raw", {script::step::Fill{static_cast<std::uint32_t>(1 + choices_.up_to(6)), 0}})};
    return {command("header", {Count{word_of(packet_type(choices_))}, length}), command("expect read")};
  }

  Commands deed(std::optional<ByteOrder>& order) {
    const script::Command read = command("expect read");
    const ByteOrder own = *order;
    switch (choices_.up_to(23)) {
      case 0: return {command(choices_.one_in(2) ? "stall" : "resume")};
      case 1:
        order.reset();
        return {command(choices_.pick<std::string_view>({"hangup", "hangup", "hangup write", "hangup read"}))};
      case 2: order.reset(); return {command("stall"), command("directory again"), read, pause(), command("vanish")};
      case 3: return {pause()};
      case 4:
        return {command("repeat within", {Duration(300ms), choices_.pick<Count>({3, 100})}, {some_packet(own)}), read};
      case 5: return {command("join", {}, {some_packet(own), some_packet(own), some_packet(own)}), read};
      case 6:
      case 7: return {cut_up(), some_packet(own), read};
      case 8:
      case 9:
        if (hostile_) return unfinished_packet();
        break;
      case 10:
        if (!hostile_ || !choices_.one_in(8)) break;
        orders_ = {};
        return {command("repeat", {choices_.pick<Count>({20, 70, 300})}, {command("connect"), command("metadata")}),
                pause(), command("hangup all"), command("expect survival")};
      default: break;
    }
    return {some_packet(own), read};
  }

  Choices& choices_;
  bool hostile_;
  std::array<std::optional<ByteOrder>, 4> orders_;  // of each client that is connected
  std::vector<Commands> moves_;
};

}  // namespace

std::vector<Commands> clients(Choices& choices) { return ClientMoves(choices).all(); }

}  // namespace pipespec::generate
