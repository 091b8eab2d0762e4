#include <csignal>
#include <iostream>

#include "cli/command.h"
#include "recordings/dump.h"
#include "report/terminal.h"

namespace pipespec::cli {
namespace {

const Command dump_command("dump", [](CLI::App& app) -> Action {
  const auto options = std::make_shared<recordings::DumpOptions>();
  app.description("Print a recording or a transcript");
  app.footer(
      "Exit status: 0 all was printed, 1 the file is damaged or cut, 2 it cannot be read.\n"
      "Example:\n  pipespec dump --json run.client.bin | jq 'select(.kind == \"periodic_capture\").samples'");
  app.add_option("FILE", options->path, "A recording or a transcript; - is standard input")->required();
  CLI::Option* json = app.add_flag("--json", options->json, "One JSON object a packet, one a line");
  app.add_flag("--hex", options->hex, "Also print each packet's bytes")->excludes(json);
  return [options] {
    // There is nothing to clean up, so `pipespec dump FILE | head` may end quietly.
    static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
    return std::to_underlying(
        recordings::dump_file(*options, report::print_now, [](std::string_view text) { std::cerr << text; }));
  };
});

}  // namespace
}  // namespace pipespec::cli
