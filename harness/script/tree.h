// A script as it is written: a tree of commands. Generators build such trees, and the shrinker edits them.
#pragma once

#include "script/script.h"

namespace pipespec::script {

// What a command takes at one place.
struct Parameter {
  enum class Type : std::uint8_t {
    number,
    type_word,  // a number that is printed in hexadecimal
    offset,     // a number greater than the one before it
    time,
    uids,
    data,
  };
  enum class Occurs : std::uint8_t { once, at_most_once, at_least_once, any_number };  // all but `once` stand last

  Type type;
  std::string_view what;    // for messages: "a period"
  std::uint64_t least = 0;  // of a number, or of a time in microseconds
  std::uint64_t most = 0;
  Occurs occurs = Occurs::once;
};

// The last four are data. So is a pick, where a command takes data.
using Argument = std::variant<std::uint64_t, Duration, UidPick, ByteVector, step::Number, step::Fill, step::ZerosToMax>;
using Arguments = std::span<const Argument>;

// What a command means: the steps that it adds, or what it says about the whole script.
struct Meaning {
  Script& script;
  std::vector<Action> actions{};
};

// One row of the language's table, in commands.cpp.
struct Form {
  enum class Role : std::uint8_t {
    command,
    block,      // has a body, up to `end`
    directive,  // stands before the first command
  };

  std::string_view name;  // one word or several, such as "expect echo"
  std::vector<Parameter> parameters;
  void (*mean)(Meaning&, Arguments);  // may throw std::invalid_argument, with a message for the script's author
  Role role = Role::command;
  std::optional<wire::Sender> only{};  // the side that a script must play to use it

  // The last parameter takes all further arguments.
  const Parameter& parameter(std::size_t index) const { return parameters[std::min(index, parameters.size() - 1)]; }
};

std::span<const Form> forms();

struct Command {
  const Form* form;
  std::vector<Argument> arguments{};
  std::vector<Command> body{};
  std::size_t line = 0;  // where it was read, which equality ignores

  bool is(std::string_view name) const { return form->name == name; }
  bool operator==(const Command& other) const {
    return form == other.form && arguments == other.arguments && body == other.body;
  }
};
using Commands = std::vector<Command>;

// Throws std::logic_error if the table has no such name.
Command command(std::string_view name, std::vector<Argument> arguments = {}, Commands body = {});

struct Tree {
  std::string summary{};  // the first line, if that is a comment
  Commands commands{};
  bool operator==(const Tree&) const = default;
};

// Trees are walked by recursion, so their depth has a limit.
inline constexpr std::size_t max_block_depth = 100;

// Checks each line by itself, and that blocks are closed.
std::expected<Tree, base::TextError> parse_tree(std::string_view text);

// parse_tree(text_of(tree)) gives the same tree.
std::string text_of(const Tree& tree);
std::string text_of(const Argument& argument, const Parameter& parameter);

// Checks how the commands fit together. The arguments must suit their parameters, as those of a parsed tree do.
std::expected<Script, base::TextError> flatten(const Tree& tree);

}  // namespace pipespec::script
