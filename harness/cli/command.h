// How a subcommand joins `pipespec`: its file defines one Command at namespace scope.
#pragma once

#include <CLI/CLI.hpp>
#include <cmath>
#include <functional>
#include <map>
#include <string>

#include "conversation/transcript.h"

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

// CLI::Range lets "nan" through.
inline CLI::Validator number_between(double least, double most) {
  const auto is_number = [](const std::string& text) {
    return std::isnan(std::strtod(text.c_str(), nullptr)) ? text + " is not a number" : "";
  };
  return CLI::Range(least, most) & CLI::Validator(is_number, "");
}

inline void add_timeout_scale(CLI::App& app, double& scale) {
  app.add_option("--timeout-scale", scale, "Stretch every deadline, for a slow machine")
      ->option_text("X")
      ->check(number_between(conversation::min_timeout_scale, conversation::max_timeout_scale));
}

}  // namespace pipespec::cli
