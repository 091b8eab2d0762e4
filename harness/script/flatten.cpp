// From a tree to the steps that a session runs.
#include <fmt/format.h>

#include <stdexcept>

#include "script/tree.h"

namespace pipespec::script {
namespace {

// Throws a TextError at the first mistake.
class Flattener {
 public:
  Script of(const Tree& tree) {
    meaning_.script.summary = tree.summary;
    add_all(tree.commands, {});
    if (open_cut_) throw base::TextError{*open_cut_, "`cut` is not followed by anything to send"};
    begin(tree.commands.empty() ? 1 : tree.commands.back().line);
    return std::move(script_);
  }

 private:
  // What the enclosing blocks mean for a step.
  struct Scope {
    std::uint64_t runs = 1;
    bool joining = false;
  };

  void add_all(const Commands& commands, Scope scope) {
    for (const Command& one : commands) {
      if (one.form->role == Form::Role::directive && !script_.steps.empty())
        throw base::TextError{one.line, fmt::format("`{}` must come before the first command", one.form->name)};
      if (one.form->only && one.form->only != script_.plays) {
        throw base::TextError{one.line,
                              fmt::format("`{}` is only for a script that {} with `play client`", one.form->name,
                                          one.form->only == wire::Sender::client ? "starts" : "does not start")};
      }
      meaning_.actions.clear();
      try {
        one.form->mean(meaning_, one.arguments);
      } catch (const std::invalid_argument& mistake) {
        throw base::TextError{one.line, mistake.what()};
      }
      for (Action& action : meaning_.actions) add({one.line, std::move(action)}, scope);
      if (one.form->role == Form::Role::block) add_body(one, scope);
    }
  }

  void add_body(const Command& block, Scope scope) {
    const std::size_t start = script_.steps.size() - 1;
    const Action& opener = script_.steps[start].action;
    if (const auto* repeat = std::get_if<step::Repeat>(&opener)) scope.runs *= repeat->count;
    scope.joining = scope.joining || std::holds_alternative<step::Join>(opener);
    add_all(block.body, scope);
    add({block.line, step::End{start}}, scope);
  }

  void add(Step next, Scope scope) {
    const bool sends =
        std::holds_alternative<step::Send>(next.action) || std::holds_alternative<step::Compose>(next.action);
    if (scope.joining && !sends && !std::holds_alternative<step::Repeat>(next.action) &&
        !std::holds_alternative<step::End>(next.action)) {
      throw base::TextError{next.line, "only commands that send something, and `repeat`, may stand inside `join`"};
    }
    total_ += scope.runs;
    if (total_ > max_script_steps) {
      throw base::TextError{next.line,
                            fmt::format("the script would run more than the limit of {} steps", max_script_steps)};
    }
    if (sends) open_cut_.reset();
    if (std::holds_alternative<step::Cut>(next.action)) open_cut_ = next.line;
    begin(next.line);
    script_.steps.push_back(std::move(next));
  }

  // The handshake comes before the first command, once the directives have said what it is.
  void begin(std::size_t line) {
    if (!script_.steps.empty() || script_.plays == wire::Sender::client) return;
    script_.steps.push_back({line, step::Expect{step::Awaited::metadata}});
    if (script_.manual_handshake) return;
    script_.steps.push_back({line, step::Send{wire::PacketType::ack, {}}});
    script_.steps.push_back({line, step::Expect{step::Awaited::directory}});
  }

  Script script_;
  Meaning meaning_{script_};
  std::optional<std::size_t> open_cut_;  // the line of a `cut` that nothing has been sent after
  std::uint64_t total_ = 0;
};

}  // namespace

std::expected<Script, base::TextError> flatten(const Tree& tree) try {
  return Flattener().of(tree);
} catch (base::TextError& mistake) {
  return std::unexpected(std::move(mistake));
}

}  // namespace pipespec::script
