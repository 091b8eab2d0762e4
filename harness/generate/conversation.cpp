#include "generate/conversation.h"

#include <algorithm>
#include <functional>

#include "generate/packets.h"

namespace pipespec::generate {
namespace {

using namespace std::chrono_literals;
using script::Argument;
using script::Command;
using script::command;
using script::Commands;
using script::UidPick;
using script::step::Fill;
using Name = std::string_view;
using Values = std::vector<Argument>;

const UidPick first_counter{UidPick::Kind::nth};
const UidPick last_counter{UidPick::Kind::last};
const UidPick all_counters{UidPick::Kind::all};
const UidPick unknown_uids{UidPick::Kind::unknown};
constexpr Duration usual_period = 10ms;

Command counted(Name name, std::uint64_t count, Commands body = {}) { return command(name, {count}, std::move(body)); }
Command wait_for(Duration time) { return command("wait", {time}); }
Command join(Commands body) { return command("join", {}, std::move(body)); }

Command starting_with(Name name, Argument start, Values rest) {
  rest.insert(rest.begin(), std::move(start));
  return command(name, std::move(rest));
}
Command set_every(Duration period, Values uids) { return starting_with("set", period, std::move(uids)); }
Command send_as(wire::PacketType type, Values data) {
  return starting_with("send", std::uint64_t{word_of(type)}, std::move(data));
}

// No call has two arguments that make choices: their order differs between compilers. A braced list's does not.
class MoveMaker {
 public:
  explicit MoveMaker(Choices& choices) : choices_(choices) {}

  Commands usual(Move::Kind kind) {
    using enum Move::Kind;
    switch (kind) {
      case request: return {command("barrier")};
      case select: return selection_and_wait();
      case stop: return {stopping()};
      case select_job: return {job_selection()};
      case timeline:
        if (choices_.one_in(3)) return {command("enable"), command("expect timeline")};
        return {one_of({"enable", "disable"})};
      case second_ack: return {command("ack")};
      case wait: return {pause()};
      case unknown_packet:
        return {unknown(choices_.one_in(3) ? choices_.pick<Argument>({Fill{}, script::step::ZerosToMax{}}) : data(64))};
      case split_write: return split();
      case joined_write: return joined();
      case stall: return {command("stall"), pause(), command("resume"), command("barrier")};
      case reconnect: return {command("reconnect"), command("ack"), command("expect directory")};
      case hang_up: return {one_of({"hangup", "hangup read", "hangup write"})};
      case late_ack: return before_ack();
      case flood: return many();
      case extreme_period: return {selection(choices_.number<std::uint32_t>()), wait_for(20ms), command("stop")};
      case extreme_selection: return {huge_selection()};
      case long_body: return {long_packet()};
      case wrong_length: return {with_any_body(type_from(wire::Sender::host))};
      case client_packet: return {with_any_body(type_from(wire::Sender::client))};
      case false_header: return {header()};
      case noise: return {command("raw", {data(24)})};
    }
    std::unreachable();
  }

  // The kinds that have a longer form; any other gives its usual one.
  Commands lengthened(Move::Kind kind) {
    using enum Move::Kind;
    switch (kind) {
      case select: return {rare_selection(), command("expect captures")};
      case timeline: return {cycle({command("enable"), command("disable")})};
      case split_write:
      case joined_write: return long_split(kind == joined_write);
      case wrong_length: return {ragged_selection()};
      case wait: return {long_pause()};
      case stall: return long_stall();
      case flood:
        if (choices_.one_in(2)) return {cycle({packet_or_request(), packet()})};
        return {join({counted("repeat", 16'000, {packet_or_request()})})};
      default: return usual(kind);
    }
  }

 private:
  Command one_of(std::initializer_list<Name> names) { return command(choices_.pick(names)); }
  Command pause() { return wait_for(choices_.pick({1ms, 10ms, 30ms, 100ms, 300ms})); }
  Command long_pause() { return wait_for(choices_.pick({600ms, 1200ms, 2500ms})); }

  Values uids() {
    using enum UidPick::Kind;
    if (!directory_known_) return {UidPick{range, 0, static_cast<std::uint16_t>(choices_.up_to(20))}};
    if (choices_.one_in(3)) return {all_counters};
    Values picks;
    const auto add = [&] {
      const auto number = choices_.one_in(4) ? std::optional(choices_.number<std::uint16_t>()) : std::nullopt;
      picks.emplace_back(number ? choices_.pick({UidPick{nth, *number}, UidPick{range, *number, *number}})
                                : choices_.pick({first_counter, last_counter, unknown_uids}));
    };
    add();
    choices_.repeat(1, 8, add);
    return picks;
  }

  Command selection(std::uint64_t micros) { return set_every(std::chrono::microseconds(micros), uids()); }
  Command selection() {
    if (choices_.one_in(2)) return selection(choices_.pick<std::uint64_t>({10'000, 1, 9'999, 20'000, 50'000}));
    // As many of each magnitude, from 1 us to 90 ms.
    const auto magnitude = choices_.pick<std::uint64_t>({1000, 1, 10, 100, 10'000});
    return selection(magnitude * (1 + choices_.edgy(8)));
  }

  Commands selection_and_wait() {
    if (choices_.one_in(3)) return {set_every(usual_period, {all_counters}), counted("expect captures", 2)};
    if (choices_.one_in(2)) return {selection(), command("expect echo")};
    return {selection()};
  }

  Command stopping() {
    switch (choices_.up_to(3)) {
      case 0: return command("stop");
      case 1: return set_every(0s, {all_counters});
      case 2: return set_every(usual_period, {unknown_uids});
      default: return set_every(usual_period, {});
    }
  }

  Command rare_selection() {
    using enum UidPick::Kind;
    const auto period = choices_.pick<Duration>({usual_period, 1us, 200ms});
    if (choices_.one_in(3))
      return set_every(period, choices_.pick<Values>({{all_counters, all_counters}, {last_counter, first_counter}}));
    return set_every(period, {UidPick{choices_.pick({per_core, last_core, oversubscribed, others})}});
  }

  // 2,046 uids fill a body of 4,096 bytes.
  Command huge_selection() {
    const auto count = choices_.pick<std::uint32_t>({700, 2046, 2047, 65'536});
    const bool per_job = choices_.one_in(3);
    if (choices_.one_in(2)) {
      const UidPick distinct{UidPick::Kind::range, 0, static_cast<std::uint16_t>(count - 1)};
      return per_job ? command("job", {std::uint64_t{1}, distinct})
                     : set_every(choices_.pick<Duration>({usual_period, 1us}), {distinct});
    }
    const Fill alike{2 * count, fill_byte()};
    return per_job
               ? send_as(wire::PacketType::job_selection, {script::step::Number{1, 8}, alike})
               : send_as(wire::PacketType::periodic_selection, {script::step::Number{usual_period / 1us, 4}, alike});
  }

  Command ragged_selection() {
    const auto type = choices_.pick({wire::PacketType::periodic_selection, wire::PacketType::job_selection});
    return send_as(type, {Fill{static_cast<std::uint32_t>(1 + choices_.up_to(10)), 0}});
  }

  Command job_selection() {
    if (choices_.one_in(4)) return command("job stop");
    const auto object_id = choices_.number<std::uint64_t>();
    return starting_with("job", object_id, uids());
  }

  std::uint8_t fill_byte() { return choices_.pick<std::uint8_t>({0, 0xff}); }

  Argument data(std::size_t longest) {
    if (choices_.one_in(3)) return Fill{static_cast<std::uint32_t>(choices_.up_to(longest)), fill_byte()};
    ByteVector bytes{choices_.number<std::uint8_t>()};
    choices_.repeat(6, longest - 1, [&] { bytes.push_back(choices_.number<std::uint8_t>()); });
    return bytes;
  }

  wire::PacketType type_from(wire::Sender sender) {
    std::vector<wire::PacketType> types;
    for (const wire::PacketKind& kind : wire::packet_kinds) {
      if (may_send(sender, kind.type)) types.push_back(kind.type);
    }
    return types[choices_.up_to(types.size() - 1)];
  }

  Command with_any_body(wire::PacketType type) { return send_as(type, {data(16)}); }

  // Half are a command's type but for one bit, which a client that masks too much takes for the command.
  Command unknown(Argument body) {
    const std::uint32_t known = word_of(type_from(wire::Sender::host));
    const wire::PacketType near{known | (1U << (19 + choices_.up_to(12)))};
    const bool far = choices_.one_in(2) || find_kind(near) != nullptr;
    return send_as(far ? unknown_packet_type(choices_) : near, {std::move(body)});
  }

  Command long_packet() {
    const wire::PacketType type = choices_.one_in(2) ? type_from(wire::Sender::host) : unknown_packet_type(choices_);
    return send_as(type, choices_.pick<Values>(
                             {{script::step::ZerosToMax{}, Fill{1, 0}}, {Fill{1 << 16, 0}}, {Fill{1 << 20, 0xff}}}));
  }

  Command header() {
    const std::uint64_t type = choices_.one_in(4) ? choices_.number<std::uint32_t>() : word_of(packet_type(choices_));
    return command("header", {type, choices_.edgy(wire::max_body_size)});
  }

  // A well-behaved host has only one request outstanding, so that is not among these.
  Command packet() {
    switch (choices_.up_to(6)) {
      case 0: return command("stop");
      case 1: return command("enable");
      case 2: return command("disable");
      case 3: return command("ack");
      case 4: return job_selection();
      case 5: return unknown(data(64));
      default: return selection();
    }
  }
  Command packet_or_request() { return choices_.one_in(2) ? packet() : command("list"); }

  Commands split() {
    const Command cut = choices_.one_in(8) ? counted("cut every", 7) : counted("cut", 1 + choices_.up_to(12));
    if (choices_.one_in(2)) return {cut, packet()};
    return {cut, command("list"), command("expect directory")};
  }

  Commands long_split(bool several) {
    const Command cut = choices_.one_in(4) ? counted("cut every", 1) : counted("cut", 1 + choices_.up_to(23));
    const Command select = set_every(usual_period, {first_counter, last_counter});
    if (several) return {cut, join({command("stop"), select, command("list")}), command("expect directory")};
    return {cut, choices_.one_in(2) ? select : unknown(Fill{16, 0xff})};
  }

  Commands joined() {
    Commands body{packet()};
    choices_.repeat(2, 7, [&] { body.push_back(packet()); });
    body.push_back(command("list"));
    return {join(std::move(body)), command("expect directory")};
  }

  // Unlike a flood, it lets the client act on each command.
  Command cycle(const Commands& pair) {
    const auto count = choices_.pick<std::uint64_t>({3, 10, 40, 300});
    const Command between = count <= 10 && choices_.one_in(2) ? wait_for(30ms) : command("barrier");
    return counted("repeat", count, {pair[0], between, pair[1], between});
  }

  // Past 64 commands a client may drop answers, so the larger floods test only that it survives.
  Commands many() {
    const auto count = choices_.pick<std::uint64_t>({5, 30, 60, 500, 2000, 16'000});
    Command flood = counted("repeat", count, {packet_or_request()});
    if (choices_.one_in(3)) flood.body.push_back(packet_or_request());
    if (choices_.one_in(2)) flood = join({flood});
    if (choices_.one_in(4)) return {command("stall"), flood, command("resume")};
    return {flood};
  }

  // The client is given much to say, so that the socket and its own buffers fill.
  Commands long_stall() {
    Commands all =
        choices_.pick<Commands>({{set_every(1us, {all_counters}), command("enable"), command("stall")},
                                 {command("stall"), counted("repeat", 500, {command("list"), wait_for(1ms)})},
                                 {command("stall")}});
    choices_.repeat(1, 4, [&] { all.push_back(packet()); });
    all.push_back(long_pause());
    if (choices_.one_in(2)) all.push_back(packet());
    all.push_back(one_of({"resume", "resume", "hangup"}));
    if (all.back().is("resume")) all.push_back(command("barrier"));
    return all;
  }

  Commands before_ack() {
    using enum Move::Kind;
    Commands all{command("handshake manual")};
    directory_known_ = false;
    choices_.repeat(2, 4, [&] {
      const auto kind = choices_.pick({request, request, request, unknown_packet, wrong_length, client_packet, noise});
      all.push_back(kind == request ? packet_or_request() : usual(kind).front());
    });
    if (choices_.one_in(5)) all.push_back(choices_.one_in(2) ? command("reconnect") : usual(hang_up).front());
    if (choices_.one_in(2)) all.push_back(wait_for(choices_.pick({100ms, 1100ms, 3200ms})));
    all.insert(all.end(), {command("ack"), command("expect directory")});
    return all;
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
    Commands commands = MoveMaker(choices).usual(kind);
    if (!options.avoid.contains(kind)) moves.push_back({kind, std::move(commands)});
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
  std::vector<Move::Kind> kinds{choices.pick({timeline, select})};  // what most state hangs on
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
    moves.push_back({kind, lengthen ? maker.lengthened(kind) : maker.usual(kind)});
  });
  if (choices.one_in(4)) moves.push_back({hang_up, MoveMaker(choices).usual(hang_up)});
  return moves;
}

script::Tree tree_of(std::span<const Move> moves) {
  script::Tree tree;
  if (std::ranges::any_of(moves, [](const Move& move) { return move.kind >= Move::Kind::late_ack; }))
    tree.commands.push_back(command("profile robust"));
  for (const Move& move : moves) tree.commands.insert(tree.commands.end(), move.commands.begin(), move.commands.end());
  return tree;
}

std::string script_text(std::span<const Move> moves) { return text_of(tree_of(moves)); }

}  // namespace pipespec::generate
