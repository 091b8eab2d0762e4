#include "search/host_side.h"

#include <algorithm>

#include "certify/host_cases.h"
#include "generate/clients.h"

namespace pipespec::search {
namespace {

std::vector<script::Commands> host_cases_as_moves() {
  std::vector<script::Commands> moves;
  for (const certify::NamedScript& named : certify::host_suite()) {
    script::Commands commands = script::parse_tree(named.text).value().commands;
    std::erase_if(commands, [](const script::Command& one) {
      return one.form->name.starts_with("require ") || one.form->role == script::Form::Role::directive;
    });
    if (commands.back().is("expect survival")) commands.pop_back();
    moves.push_back(std::move(commands));
  }
  return moves;
}

bool uses(const script::Commands& commands, std::string_view name) {
  return std::ranges::any_of(commands,
                             [&](const script::Command& one) { return one.is(name) || uses(one.body, name); });
}

}  // namespace

rules::Outcome HostSide::meet(const Converse& converse) {
  return converse(script::parse_script("play client\nhello").value(), {});
}

// A host starts quickly, so each conversation has one to itself.
Plan HostSide::plan(std::uint64_t seed, std::uint64_t number) const {
  static const std::vector<script::Commands> cases = host_cases_as_moves();
  // At first every other conversation is a case just as `certify` runs it, so that a search finds what that does.
  if (number % 2 == 1 && number / 2 < cases.size())
    return {.moves = {cases[number / 2]}, .alone = true, .patient = true};
  auto choices = generate::Choices::from_seed(generate::Choices::from_seed(seed).up_to(~std::uint64_t{0}) + number);
  return {.moves = generate::clients(choices), .alone = true, .patient = choices.one_in(8), .bold = choices.one_in(3)};
}

script::Tree HostSide::script_of(script::Commands commands) const {
  using script::command;
  constexpr std::uint64_t descriptors = 256;  // so that a few hundred clients are too many
  script::Tree tree{.commands = {command("play client")}};
  if (uses(commands, "repeat") || uses(commands, "repeat within"))
    tree.commands.push_back(command("descriptors", {descriptors}));
  if (uses(commands, "header") || uses(commands, "raw")) tree.commands.push_back(command("allow-huge"));
  std::ranges::move(commands, std::back_inserter(tree.commands));
  tree.commands.push_back(command("expect survival"));
  return tree;
}

script::Commands HostSide::stand_ins(const script::Command& one) const {
  using script::command;
  const std::string_view name = one.form->name;
  if (one.is("hello big-endian")) return {command("hello", one.arguments)};
  if (one.is("connect big-endian")) return {command("connect")};
  if (one.is("connect") || one.is("bystander") || one.is("expect service")) return {command("hello")};
  if (one.is("vanish") || name.starts_with("hangup ")) return {command("hangup")};
  if (one.is("cut every")) return {command("cut", {std::uint64_t{4}}), command("cut", {std::uint64_t{12}})};
  if (one.is("send") || one.is("raw")) return {command("metadata"), command("directory"), command("events")};
  if (name.starts_with("directory ")) return {command("directory")};
  return {};
}

}  // namespace pipespec::search
