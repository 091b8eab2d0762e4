// From a tree to text.
#include <fmt/format.h>

#include "script/tree.h"

namespace pipespec::script {
namespace {

std::string time_text(Duration time) {
  const auto micros = std::chrono::duration_cast<std::chrono::microseconds>(time).count();
  if (micros == 0) return "0";
  if (micros % 1'000'000 == 0) return fmt::format("{}s", micros / 1'000'000);
  return micros % 1'000 == 0 ? fmt::format("{}ms", micros / 1'000) : fmt::format("{}us", micros);
}

void print_commands(const Commands& commands, const std::string& indent, std::string& text) {
  for (const Command& one : commands) {
    text.append(indent).append(one.form->name);
    for (std::size_t index = 0; index < one.arguments.size(); ++index)
      text.append(" ").append(text_of(one.arguments[index], one.form->parameter(index)));
    text += '\n';
    if (one.form->role != Form::Role::block) continue;
    print_commands(one.body, indent + "  ", text);
    text.append(indent).append("end\n");
  }
}

}  // namespace

std::string text_of(const Argument& argument, const Parameter& parameter) {
  using enum Parameter::Type;
  return std::visit(
      Overloaded{[&](std::uint64_t value) {
                   return parameter.type == type_word ? fmt::format("{:#010x}", value) : std::to_string(value);
                 },
                 [](Duration duration) { return time_text(duration); },
                 [&](const UidPick& pick) { return (parameter.type == data ? "uids:" : "") + word_of(pick); },
                 [](const ByteVector& bytes) { return base::to_hex(bytes); },
                 [](step::Number sized) { return fmt::format("u{}:{}", 8 * sized.size, sized.value); },
                 [](step::Fill fill) { return fmt::format("{}:{}", fill.byte == 0 ? "zeros" : "ones", fill.count); },
                 [](step::ZerosToMax) { return std::string("zeros:max"); }},
      argument);
}

std::string text_of(const Tree& tree) {
  std::string text = tree.summary.empty() ? "" : "# " + tree.summary + '\n';
  print_commands(tree.commands, "", text);
  return text;
}

}  // namespace pipespec::script
