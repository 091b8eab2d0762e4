#include "search/plan.h"

#include <fmt/format.h>

#include "certify/script_cases.h"

namespace pipespec::search {
namespace {

using generate::Move;

// The cases know which waits and repeats make each rule bite, and the moves around them bring the states.
std::vector<Move> cases_as_moves() {
  std::vector<Move> moves;
  for (const certify::NamedScript& named : certify::conformance_suite()) {
    if (named.script.allow_huge) continue;
    Lines lines = split_lines(named.text);
    std::erase_if(lines,
                  [](const std::string& line) { return line.starts_with("profile ") || line.starts_with("require "); });
    const bool shakes_hands = !lines.empty() && lines.front() == "handshake manual";
    if (!lines.empty()) moves.push_back({shakes_hands ? Move::Kind::late_ack : Move::Kind::request, join_lines(lines)});
  }
  return moves;
}

// The cases take turns. Each first runs alone, so that a search finds what `certify` does, and then among a few moves:
// with more, it would mostly come after one that ends the conversation.
void add_case(std::vector<Move>& moves, std::uint64_t turn, generate::Choices& choices) {
  static const std::vector<Move> cases = cases_as_moves();
  const Move& added = cases[turn % cases.size()];
  std::erase_if(moves, [](const Move& move) { return move.kind == Move::Kind::late_ack; });
  moves.resize(turn < cases.size() ? 0 : std::min<std::size_t>(moves.size(), 1 + choices.up_to(3)));
  const std::uint64_t at = added.kind == Move::Kind::late_ack ? 0 : choices.up_to(moves.size());
  moves.insert(moves.begin() + static_cast<std::ptrdiff_t>(at), added);
}

}  // namespace

std::string short_watch(const rules::Settings& settings) {
  return fmt::format("wait {}ms", settings.grace() / 2 / std::chrono::milliseconds(1));
}

Lines Plan::lines() const {
  Lines all;
  for (const Move& move : moves) std::ranges::move(split_lines(move.lines), std::back_inserter(all));
  all.push_back(watch);
  return all;
}

void Plan::drop_move_at(std::size_t line) {
  auto move = moves.begin();
  for (std::size_t end = 0; std::next(move) != moves.end() && (end += std::ranges::count(move->lines, '\n')) < line;)
    ++move;
  moves.erase(move);
}

Plan draw_plan(std::uint64_t seed, std::uint64_t number, const rules::Settings& settings) {
  constexpr std::uint64_t any = ~std::uint64_t{0};
  auto choices = generate::Choices::from_seed(generate::Choices::from_seed(seed).up_to(any) + number);
  Plan plan;
  plan.watch = choices.one_in(6) ? std::string(full_watch) : short_watch(settings);
  plan.bold = choices.one_in(3);
  const bool hostile = !choices.one_in(3);
  plan.moves = choices.one_in(2) ? generate::focused_conversation(choices, hostile)
                                 : generate::conversation(choices, {.hostile = hostile});
  if (number % 4 == 3) add_case(plan.moves, number / 4, choices);
  return plan;
}

}  // namespace pipespec::search
