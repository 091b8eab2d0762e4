#include "search/edits.h"

#include <algorithm>

namespace pipespec::search {
namespace {

using namespace std::chrono_literals;
using script::Argument;
using script::Command;
using script::Commands;
using script::UidPick;

template <class List>
List spliced(List list, std::size_t from, std::size_t count, const List& inserted = {}) {
  const auto start = list.begin() + static_cast<std::ptrdiff_t>(from);
  const auto end = list.erase(start, start + static_cast<std::ptrdiff_t>(std::min(count, list.size() - from)));
  list.insert(end, inserted.begin(), inserted.end());
  return list;
}

std::size_t size_of(const Commands& commands) {
  std::size_t size = commands.size();
  for (const Command& one : commands) size += size_of(one.body);
  return size;
}

std::vector<Argument> plainer_arguments(const Argument& argument, const script::Parameter& parameter) {
  std::vector<Argument> plainer;
  // The steps are wide: the very least number that fails would often fail only now and then.
  const auto below = [&](std::uint64_t value, auto make) {
    for (const std::uint32_t step : {0U, 1U, 2U, 3U, 4U, 8U, 32U, 128U, 1024U, 4096U, 1U << 16, 1U << 20, 1U << 24}) {
      if (step >= parameter.least && step < value) plainer.emplace_back(make(step));
    }
  };
  const auto zeros = [](std::uint32_t count) { return script::step::Fill{count, 0}; };
  const auto pick = [&](const UidPick& uids) {
    using enum UidPick::Kind;
    if (uids != UidPick{nth}) plainer.emplace_back(UidPick{nth});
    if (uids.kind == all) plainer.emplace_back(UidPick{last});
    if (uids.kind == unknown) plainer.insert(plainer.end(), {UidPick{range, 0, 31}, UidPick{range, 0xffff, 0xffff}});
    if (uids.kind != range || uids.from == uids.to) return;
    plainer.emplace_back(UidPick{range, uids.to, uids.to});
    below(uids.to - uids.from,
          [&](auto more) { return UidPick{range, uids.from, static_cast<std::uint16_t>(uids.from + more)}; });
  };
  std::visit(Overloaded{[&](std::uint64_t number) {
                          if (parameter.type != script::Parameter::Type::type_word)
                            below(number, [](std::uint64_t step) { return step; });
                        },
                        [&](Duration time) {
                          for (const Duration step : {10ms, 300ms}) {
                            if (step < time) plainer.emplace_back(step);
                          }
                        },
                        [&](const ByteVector& bytes) {
                          plainer.emplace_back(zeros(static_cast<std::uint32_t>(bytes.size())));
                        },
                        [&](script::step::Fill fill) {
                          below(fill.count, [&](std::uint32_t count) { return script::step::Fill{count, fill.byte}; });
                          if (fill.byte != 0) plainer.emplace_back(zeros(fill.count));
                        },
                        [&](script::step::ZerosToMax) { below(1024, zeros); }, [](script::step::Number) {}, pick},
             argument);
  return plainer;
}

}  // namespace

Edits shorter_scripts(const Commands& commands) {
  Edits edits;
  for (std::size_t run = commands.size(); run != 0; run = run == 1 ? 0 : (run + 1) / 2) {
    for (std::size_t from = 0; from < commands.size(); from += run) edits.push_back(spliced(commands, from, run));
  }
  for (std::size_t at = 0; at < commands.size(); ++at) {
    // Most triggers are one command, or one and the command that prepares it.
    edits.push_back({commands[at]});
    if (at != 0) edits.push_back({commands[at - 1], commands[at]});
    if (commands[at].body.empty()) continue;
    edits.push_back(spliced(commands, at, 1, commands[at].body));
    for (Commands& body : shorter_scripts(commands[at].body)) edits.emplace_back(commands)[at].body = std::move(body);
  }
  std::ranges::stable_sort(edits, {}, size_of);
  return edits;
}

Edits plainer_scripts(const Commands& commands, const Side& side) {
  return scripts_with(commands, [&](const Command& one) {
    Commands plainer = side.stand_ins(one);
    for (std::size_t at = 0; at < one.arguments.size(); ++at) {
      const script::Parameter& parameter = one.form->parameter(at);
      if (parameter.occurs != script::Parameter::Occurs::once)
        plainer.emplace_back(one).arguments = spliced(one.arguments, at, 1);
      for (Argument& argument : plainer_arguments(one.arguments[at], parameter))
        plainer.emplace_back(one).arguments[at] = std::move(argument);
    }
    return plainer;
  });
}

Edits scripts_with(const Commands& commands, const std::function<Commands(const Command&)>& alternatives) {
  Edits edits;
  for (std::size_t at = 0; at < commands.size(); ++at) {
    for (Command& other : alternatives(commands[at])) edits.emplace_back(commands)[at] = std::move(other);
    for (Commands& body : scripts_with(commands[at].body, alternatives))
      edits.emplace_back(commands)[at].body = std::move(body);
  }
  return edits;
}

}  // namespace pipespec::search
