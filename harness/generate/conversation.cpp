#include "generate/conversation.h"

#include <fmt/format.h>

#include <functional>

#include "generate/packets.h"

namespace pipespec::generate {
namespace {

using Word = std::string_view;

// Each choice is made in a statement of its own: the order of a function's arguments differs between compilers.
class MoveMaker {
 public:
  explicit MoveMaker(Choices& choices) : choices_(choices) {}

  std::string lines(Move::Kind kind) {
    using enum Move::Kind;
    switch (kind) {
      case request: return "barrier\n";
      case select: return selection_and_wait();
      case stop: return std::string(choices_.pick<Word>({"stop\n", "set 0 all\n", "set 10ms unknown\n", "set 10ms\n"}));
      case select_job: return job_selection();
      case timeline: return std::string(choices_.pick<Word>({"enable\n", "disable\n", "enable\nexpect timeline\n"}));
      case second_ack: return "ack\n";
      case wait: return pause();
      case unknown_packet:
        return unknown(choices_.one_in(3) ? std::string(choices_.pick<Word>({"zeros:0", "zeros:max"})) : data(64));
      case split_write: return split();
      case joined_write: return joined();
      case stall: return "stall\n" + pause() + "resume\nbarrier\n";
      case reconnect: return "reconnect\nack\nexpect directory\n";
      case hang_up: return fmt::format("hangup{}\n", choices_.pick<Word>({"", " read", " write"}));
      case late_ack: return before_ack();
      case flood: return many();
      case extreme_period: return selection(choices_.number<std::uint32_t>()) + "wait 20ms\nstop\n";
      case extreme_selection: return huge_selection();
      case long_body: return long_packet();
      case wrong_length:
      case client_packet: return send(type_from(kind == wrong_length ? wire::Sender::host : wire::Sender::client));
      case false_header: return header();
      case noise: return fmt::format("raw {}\n", data(24));
    }
    std::unreachable();
  }

  // The kinds that have a longer form; any other gives its usual lines.
  std::string long_lines(Move::Kind kind) {
    using enum Move::Kind;
    switch (kind) {
      case select: return rare_selection();
      case timeline: return cycle("enable\n", "disable\n");
      case split_write:
      case joined_write: return long_split(kind == joined_write);
      case wrong_length: return ragged_selection();
      case wait: return long_pause();
      case stall: return long_stall();
      case flood: {
        const std::string first = command_or_request();
        if (choices_.one_in(2)) return "join\nrepeat 16000\n" + first + "end\nend\n";
        return cycle(first, command());
      }
      default: return lines(kind);
    }
  }

 private:
  std::string long_pause() { return fmt::format("wait {}ms\n", choices_.pick({600, 1200, 2500})); }

  std::string long_split(bool join) {
    const std::string cut = choices_.one_in(4) ? "cut every 1\n" : fmt::format("cut {}\n", 1 + choices_.up_to(23));
    if (join) return cut + "join\nstop\nset 10ms first last\nlist\nend\nexpect directory\n";
    return cut + (choices_.one_in(2) ? "set 10ms first last\n" : unknown("ones:16"));
  }

  std::string ragged_selection() {
    const Word type = choices_.pick<Word>({"0x00040000", "0x00050000"});
    return fmt::format("send {} zeros:{}\n", type, 1 + choices_.up_to(10));
  }

  std::string rare_selection() {
    const Word period = choices_.pick<Word>({"10ms", "1", "200ms"});
    return fmt::format(
        "set {} {}\nexpect captures\n", period,
        choices_.pick<Word>({"per-core", "last-core", "oversubscribed", "others", "all all", "last first"}));
  }

  // Unlike a flood, it lets the client act on each command.
  std::string cycle(Word first, Word second) {
    const int count = choices_.pick({3, 10, 40, 300});
    const Word between = count > 10 ? "barrier\n" : choices_.pick<Word>({"barrier\n", "wait 30ms\n"});
    return fmt::format("repeat {0}\n{1}{3}{2}{3}end\n", count, first, second, between);
  }

  // The client is given much to say, so that the socket and its own buffers fill.
  std::string long_stall() {
    std::string text(
        choices_.pick<Word>({"set 1 all\nenable\nstall\n", "stall\nrepeat 500\nlist\nwait 1ms\nend\n", "stall\n"}));
    choices_.repeat(1, 4, [&] { text += command(); });
    text += long_pause();
    if (choices_.one_in(2)) text += command();
    return text + std::string(choices_.pick<Word>({"resume\nbarrier\n", "resume\nbarrier\n", "hangup\n"}));
  }

  std::string uids() {
    std::string picks;
    const auto add = [&] {
      picks += ' ';
      if (choices_.one_in(4)) {
        picks += choices_.pick<Word>({"counter:", ""});
        picks += std::to_string(choices_.number<std::uint16_t>());
      } else {
        picks += choices_.pick<Word>({"first", "last", "unknown"});
      }
    };
    if (!directory_known_) return fmt::format(" 0-{}", choices_.up_to(20));
    if (choices_.one_in(3)) return " all";
    add();
    choices_.repeat(1, 8, add);
    return picks;
  }

  std::string selection(std::uint32_t period) { return fmt::format("set {}{}\n", period, uids()); }
  std::string selection() {
    if (choices_.one_in(2)) return selection(choices_.pick<std::uint32_t>({10'000, 1, 9'999, 20'000, 50'000}));
    // As many of each magnitude, from 1 us to 90 ms.
    const auto magnitude = choices_.pick<std::uint32_t>({1000, 1, 10, 100, 10'000});
    return selection(magnitude * static_cast<std::uint32_t>(1 + choices_.edgy(8)));
  }

  std::string selection_and_wait() {
    if (choices_.one_in(3)) return "set 10ms all\nexpect captures 2\n";
    const std::string text = selection();
    return choices_.one_in(2) ? text + "expect echo\n" : text;
  }

  std::string job_selection() {
    if (choices_.one_in(4)) return "job stop\n";
    const auto object_id = choices_.number<std::uint64_t>();
    return fmt::format("job {}{}\n", object_id, uids());
  }

  std::string pause() { return fmt::format("wait {}ms\n", choices_.pick({1, 10, 30, 100, 300})); }

  std::string data(std::size_t longest) {
    if (choices_.one_in(3)) {
      const Word fill = choices_.pick<Word>({"zeros", "ones"});
      return fmt::format("{}:{}", fill, choices_.up_to(longest));
    }
    std::string text = fmt::format("{:02x}", choices_.number<std::uint8_t>());
    choices_.repeat(6, longest - 1, [&] { text += fmt::format("{:02x}", choices_.number<std::uint8_t>()); });
    return text;
  }

  // Half are a command's type but for one bit, which a client that masks too much takes for the command.
  std::string unknown(Word body) {
    std::uint32_t word = wire::word_of(type_from(wire::Sender::host));
    word |= 1U << (19 + choices_.up_to(12));
    if (choices_.one_in(2) || wire::find_kind(wire::PacketType{word}) != nullptr)
      word = wire::word_of(unknown_packet_type(choices_));
    return fmt::format("send {:#010x} {}\n", word, body);
  }

  // One line that sends one packet. A well-behaved host has only one request outstanding, so that is not among them.
  std::string command() {
    switch (choices_.up_to(6)) {
      case 0: return "stop\n";
      case 1: return "enable\n";
      case 2: return "disable\n";
      case 3: return "ack\n";
      case 4: return job_selection();
      case 5: return unknown(data(64));
      default: return selection();
    }
  }
  std::string command_or_request() { return choices_.one_in(2) ? command() : "list\n"; }

  std::string split() {
    const std::string cut = choices_.one_in(8) ? "cut every 7\n" : fmt::format("cut {}\n", 1 + choices_.up_to(12));
    return cut + (choices_.one_in(2) ? command() : "list\nexpect directory\n");
  }

  std::string joined() {
    std::string text = "join\n" + command();
    choices_.repeat(2, 7, [&] { text += command(); });
    return text + "list\nend\nexpect directory\n";
  }

  std::string before_ack() {
    std::string text = "handshake manual\n";
    directory_known_ = false;
    choices_.repeat(2, 4, [&] {
      using enum Move::Kind;
      const auto kind = choices_.pick({request, request, request, unknown_packet, wrong_length, client_packet, noise});
      text += kind == request ? command_or_request() : lines(kind);
    });
    if (choices_.one_in(5)) text += choices_.one_in(2) ? "reconnect\n" : lines(Move::Kind::hang_up);
    if (choices_.one_in(2)) text += fmt::format("wait {}ms\n", choices_.pick({100, 1100, 3200}));
    return text + "ack\nexpect directory\n";
  }

  // Past 64 commands a client may drop answers, so the larger floods test only that it survives.
  std::string many() {
    std::string text = fmt::format("repeat {}\n", choices_.pick({5, 30, 60, 500, 2000, 16'000}));
    text += command_or_request();
    if (choices_.one_in(3)) text += command_or_request();
    text += "end\n";
    if (choices_.one_in(2)) text = "join\n" + text + "end\n";
    return choices_.one_in(4) ? "stall\n" + text + "resume\n" : text;
  }

  // 2,046 uids fill a body of 4,096 bytes.
  std::string huge_selection() {
    const Word start = choices_.pick<Word>({"set 10ms", "set 1", "job 1"});
    const int count = choices_.pick({700, 2046, 2047, 65'536});
    if (choices_.one_in(2)) return fmt::format("{} 0-{}\n", start, count - 1);
    return fmt::format("send {} {}:{}\n", start.starts_with("job") ? "0x00050000 u64:1" : "0x00040000 u32:10000",
                       choices_.pick<Word>({"zeros", "ones"}), 2 * count);
  }

  std::string long_packet() {
    const wire::PacketType type = choices_.one_in(2) ? type_from(wire::Sender::host) : unknown_packet_type(choices_);
    return fmt::format("send {:#010x} {}\n", wire::word_of(type),
                       choices_.pick<Word>({"zeros:max 00", "zeros:65536", "ones:1048576"}));
  }

  wire::PacketType type_from(wire::Sender sender) {
    std::vector<wire::PacketType> types;
    for (const wire::PacketKind& kind : wire::packet_kinds) {
      if (may_send(sender, kind.type)) types.push_back(kind.type);
    }
    return types[choices_.up_to(types.size() - 1)];
  }

  std::string send(wire::PacketType type) { return fmt::format("send {:#010x} {}\n", wire::word_of(type), data(16)); }

  std::string header() {
    const std::uint32_t type =
        choices_.one_in(4) ? choices_.number<std::uint32_t>() : wire::word_of(packet_type(choices_));
    return fmt::format("header {:#010x} {}\n", type, choices_.edgy(wire::max_body_size));
  }

  Choices& choices_;
  bool directory_known_ = true;
};

Move::Kind kind_from(Choices& choices, Move::Kind first, Move::Kind last) {
  const auto index = std::to_underlying(first) + choices.up_to(std::to_underlying(last) - std::to_underlying(first));
  return static_cast<Move::Kind>(index);
}

}  // namespace

std::vector<Move> conversation(Choices& choices, const ConversationOptions& options) {
  using enum Move::Kind;
  std::vector<Move> moves;
  // An avoided move is still drawn, so that the others are what they would have been.
  const auto add = [&](Move::Kind kind) {
    std::string lines = MoveMaker(choices).lines(kind);
    if (!options.avoid.contains(kind)) moves.push_back({kind, std::move(lines)});
  };
  const auto from = std::bind_front(kind_from, std::ref(choices));
  if (options.hostile && choices.one_in(8)) add(late_ack);
  choices.repeat(options.average_moves, 40,
                 [&] { add(options.hostile && choices.one_in(3) ? from(flood, noise) : from(request, reconnect)); });
  if (choices.one_in(4)) add(hang_up);
  return moves;
}

std::vector<Move> focused_conversation(Choices& choices, bool hostile) {
  using enum Move::Kind;
  std::vector<Move::Kind> kinds{select, timeline};  // what most state hangs on
  kinds.erase(kinds.begin() + static_cast<std::ptrdiff_t>(choices.up_to(1)));
  for (std::uint64_t more = choices.up_to(3); more != 0; --more)
    kinds.push_back(hostile && choices.one_in(2) ? kind_from(choices, flood, noise)
                                                 : kind_from(choices, request, reconnect));
  std::vector<Move> moves;
  bool lengthened = false;  // only once, to keep a conversation to seconds
  choices.repeat(8, 20, [&] {
    const Move::Kind kind = kinds[choices.up_to(kinds.size() - 1)];
    MoveMaker maker(choices);
    const bool lengthen = !lengthened && choices.one_in(kind == select || kind == timeline ? 8 : 2);
    lengthened = lengthened || lengthen;
    moves.push_back({kind, lengthen ? maker.long_lines(kind) : maker.lines(kind)});
  });
  if (choices.one_in(4)) moves.push_back({hang_up, MoveMaker(choices).lines(hang_up)});
  return moves;
}

std::string script_text(std::span<const Move> moves) {
  const bool hostile = std::ranges::any_of(moves, [](const Move& move) { return move.kind >= Move::Kind::late_ack; });
  std::string text = hostile ? "profile robust\n" : "";
  for (const Move& move : moves) text += move.lines;
  return text;
}

}  // namespace pipespec::generate
