// How a subcommand joins `pipespec`: its file defines one Command at namespace scope.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <map>
#include <string>

namespace pipespec::cli {

// Runs after the flags are parsed, and returns the exit status. An exception becomes its message and status 2.
using Action = std::function<int()>;

struct Command {
  // Adds the flags to the subcommand.
  using Define = Action (*)(CLI::App& app);

  Command(const char* name, Define define) noexcept { all().emplace(name, define); }

  static std::map<std::string, Define>& all() {
    static std::map<std::string, Define> commands;
    return commands;
  }
};

}  // namespace pipespec::cli
