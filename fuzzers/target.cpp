#include "target.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <set>

namespace pipespec::fuzz {
namespace {

std::vector<Target>& registered() {
  static std::vector<Target> all;
  return all;
}

}  // namespace

Registration::Registration(Target target) { registered().push_back(std::move(target)); }
const std::vector<Target>& targets() { return registered(); }

const Target& target_named(std::string_view name) {
  std::string names;
  for (const Target& target : targets()) {
    if (target.name == name) return target;
    names += fmt::format(" {}", target.name);
  }
  throw std::runtime_error(fmt::format("{} is not a target; pick one with --target=NAME from:{}", name, names));
}

std::vector<wire::PacketType> types_from(wire::Sender sender) {
  std::vector<wire::PacketType> types;
  for (const wire::PacketKind& kind : wire::packet_kinds) {
    if (may_send(sender, kind.type)) types.push_back(kind.type);
  }
  return types;
}

Options& options() {
  static Options all;
  return all;
}

void announce(rules::RuleId rule, std::string_view case_id, std::string_view message) {
  for (const std::string_view part : {{"\nFAILURE: "}, rule->id, {" "}, case_id, {"\n"}, message, {"\n"}})
    std::ignore = write(STDERR_FILENO, part.data(), part.size());
}

void fail(rules::RuleId rule, const std::string& case_id, std::string_view message) {
  if (!options().known.covers(rule, case_id)) {
    announce(rule, case_id, message);
    std::abort();
  }
  static std::set<std::pair<std::string_view, std::string>> told;
  if (told.emplace(rule->id, case_id).second) fmt::print(stderr, "KNOWN: {} {}\n", rule->id, case_id);
}

void require(bool holds, std::string_view property, std::string_view message) {
  if (holds) return;
  fail("survival.subject-returns", fmt::format("{}/{}", options().target->name, property),
       fmt::format("the property `{}` does not hold\n{}", property, message));
}

void require_no(const std::optional<std::string>& failure, std::string_view property) {
  if (failure) require(false, property, *failure);
}

}  // namespace pipespec::fuzz
