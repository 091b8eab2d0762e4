#include <fmt/format.h>
#include <fmt/ranges.h>

#include <csignal>
#include <cstdio>
#include <ranges>
#include <system_error>

#include "base/text.h"
#include "cli/command.h"

namespace {

constexpr int no_verdict_status = 2;

int run_command_line(int argc, char** argv) {
  CLI::App app("Fuzz, conformance and benchmark harness for Arm NN's external profiling protocol", "pipespec");
  app.set_version_flag("--version", "pipespec " PIPESPEC_VERSION);
  app.footer(
      "Exit status: 0 nothing at must level was broken, 1 something was, 2 no verdict.\nEach command has its own "
      "--help.");
  app.require_subcommand(1);
  std::map<const CLI::App*, pipespec::cli::Action> actions;
  for (const auto& [name, define] : pipespec::cli::Command::all()) {
    CLI::App* command = app.add_subcommand(name);
    actions[command] = define(*command);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (app.get_subcommands().empty() && error.get_exit_code() != 0) {
      const auto names = std::views::keys(pipespec::cli::Command::all());
      throw std::runtime_error(fmt::format("the first word must be a command: {}; see --help", fmt::join(names, ", ")));
    }
    // The word after an unknown option is taken for the client, so the parser would blame the real one.
    for (const std::string& word :
         app.get_subcommands().empty() ? app.remaining() : app.get_subcommands().front()->remaining()) {
      if (error.get_exit_code() == 0 || !word.starts_with('-') || word == "--") continue;
      const std::string& command = app.get_subcommands().front()->get_name();
      throw std::runtime_error(fmt::format("{} has no option {}; see {} --help", command, word, command));
    }
    return app.exit(error) == 0 ? 0 : no_verdict_status;
  }
  return actions.at(app.get_subcommands().front())();
}

}  // namespace

int main(int argc, char** argv) {
  // A closed pipe is then an error like any other, and destructors still clean up.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  try {
    const int status = run_command_line(argc, argv);
    if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "cannot write the output");
    return status;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "pipespec: %s\n", pipespec::base::printable_block(error.what()).c_str()));
    return no_verdict_status;
  }
}
