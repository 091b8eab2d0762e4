#include "search/client_side.h"

#include <algorithm>

#include "certify/script_cases.h"
#include "generate/conversation.h"

namespace pipespec::search {
namespace {

using script::command;
using script::Commands;

// The plainest packet that may have a body, and two commands that need none.
constexpr std::uint64_t unknown_type = 0x00080000;
constexpr std::uint64_t request_type = word_of(wire::PacketType::directory_request);
constexpr std::uint64_t deactivation_type = word_of(wire::PacketType::deactivate_timeline);

bool shakes_hands(const Commands& move) { return move.front().is("handshake manual"); }

bool is_brief(const Commands& move) {
  constexpr Duration long_sleep = std::chrono::seconds(4);
  return std::ranges::none_of(move, [&](const script::Command& one) {
    const bool sleeps = one.is("sleep") || one.is("wait");
    return one.is("soak") || one.is("press") || (sleeps && std::get<Duration>(one.arguments[0]) >= long_sleep);
  });
}

// For the rules about the program itself. A cycle goes on for as long as the program grows, and a program that freezes
// in a stall is watched before the stall ends, which may thaw it.
void watch_closely(Commands& move) {
  constexpr std::uint64_t longest_cycle = 300;  // a longer repeat is a flood
  for (script::Command& one : move) {
    if (one.is("repeat") && std::get<std::uint64_t>(one.arguments[0]) <= longest_cycle)
      one.form = command("press").form;
  }
  const auto resume = std::ranges::find_if(move, [](const script::Command& one) { return one.is("resume"); });
  if (resume != move.end()) move.insert(resume, command("expect survival"));
}

// The cases know which waits and repeats make each rule bite, and the moves around them bring the states.
std::vector<Commands> cases_as_moves() {
  std::vector<Commands> moves;
  for (const certify::NamedScript& named : certify::conformance_suite()) {
    Commands commands = script::parse_tree(named.text).value().commands;
    std::erase_if(commands, [](const script::Command& one) {
      return one.form->name.starts_with("require ") ||
             (one.form->role == script::Form::Role::directive && !one.is("handshake manual"));
    });
    if (!commands.empty() && !named.script.allow_huge) moves.push_back(std::move(commands));
  }
  std::ranges::stable_partition(moves, is_brief);
  return moves;
}

}  // namespace

rules::Outcome ClientSide::meet(const Converse& converse) {
  rules::Checker checker({});
  rules::Outcome outcome =
      converse(script::flatten({}).value(), {.on_event = [&](const conversation::Event& event) { checker.on(event); }});
  client_ = checker.status();
  return outcome;
}

Plan ClientSide::plan(std::uint64_t seed, std::uint64_t number) const {
  static const std::vector<Commands> cases = cases_as_moves();
  // At first every other conversation is a case just as `certify` runs it, so that a search finds what that does.
  if (number % 2 == 1 && number / 2 < cases.size())
    return {.moves = {cases[number / 2]}, .alone = true, .patient = true};

  auto choices = generate::Choices::from_seed(generate::Choices::from_seed(seed).up_to(~std::uint64_t{0}) + number);
  Plan plan{.patient = choices.one_in(16), .bold = choices.one_in(3)};
  const bool hostile = !choices.one_in(3);
  for (generate::Move& move : choices.one_in(2) ? generate::focused_conversation(choices, hostile)
                                                : generate::conversation(choices, {.hostile = hostile}))
    plan.moves.push_back(std::move(move.commands));
  if (choices.one_in(8)) {
    // Among more than a few moves, a case would mostly come after one that ends the conversation.
    static const auto brief_cases = static_cast<std::uint64_t>(std::ranges::count_if(cases, is_brief));
    const Commands& added = cases[choices.up_to(brief_cases - 1)];
    std::erase_if(plan.moves, shakes_hands);
    plan.moves.resize(std::min<std::size_t>(plan.moves.size(), 1 + choices.up_to(3)));
    const std::uint64_t at = shakes_hands(added) ? 0 : choices.up_to(plan.moves.size());
    plan.moves.insert(plan.moves.begin() + static_cast<std::ptrdiff_t>(at), added);
  }
  plan.alone = std::ranges::any_of(plan.moves, shakes_hands);
  if (plan.patient) std::ranges::for_each(plan.moves, watch_closely);
  return plan;
}

script::Tree ClientSide::script_of(Commands commands) const {
  commands.push_back(command("expect survival"));
  return {.commands = std::move(commands)};
}

Commands ClientSide::stand_ins(const script::Command& one) const {
  using namespace std::chrono_literals;
  const auto cut_at = [](std::uint64_t offset) { return command("cut", {offset}); };
  const auto but_first = [&](script::Argument argument) {
    script::Command changed = one;
    changed.arguments.front() = std::move(argument);
    return changed;
  };
  const script::Command list = command("list");
  const script::Command with_a_body = command("send", {unknown_type, script::step::Fill{1, 0}});
  if (one.is("barrier")) return {list};
  if (one.is("reconnect")) return {command("hangup")};
  if (one.is("set")) return {list, with_a_body, command("stop"), but_first(Duration(10ms))};
  if (one.is("job")) return {list, with_a_body, command("job stop")};
  if (one.is("send")) return {list, but_first(unknown_type)};
  // Stray bytes may matter only because they split the next packet.
  if (one.is("header")) return {list, cut_at(wire::header_size), but_first(unknown_type)};
  if (one.is("raw")) return {list, cut_at(1), command("header", {unknown_type, std::uint64_t{1}})};
  if (one.is("cut every")) return {cut_at(1), cut_at(wire::header_size), cut_at(9), cut_at(13)};
  return {};
}

Commands ClientSide::other_kinds(const script::Command& one) const {
  static constexpr std::string_view bare[] = {"list", "ack", "enable", "disable", "stop", "job stop"};
  const bool typed = one.is("send") || one.is("header");
  if (!typed && std::ranges::count(bare, one.form->name) == 0) return {};
  Commands others;
  for (const std::uint64_t type : {unknown_type, request_type, deactivation_type})
    others.emplace_back(typed ? one : command("send", {type})).arguments.front() = type;
  return others;
}

// The barrier shows that the client is done with what went before.
Commands ClientSide::start_over() const {
  return {command("barrier"), command("reconnect"), command("ack"), command("expect directory")};
}

host::Observer observer_for(const Terms& terms) {
  if (!terms.enough) return {.on_event = terms.on_event};
  return {.on_event = terms.on_event, .on_turn = [&terms](host::Session& session) {
            if (terms.enough(session.checker().findings())) session.stop("it took too long");
          }};
}

}  // namespace pipespec::search
