#include "cli/command.h"
#include "report/terminal.h"
#include "rules/status.h"
#include "runner/host_console.h"

namespace pipespec::cli {
namespace {

const Command host_command("host", [](CLI::App& app) -> Action {
  const auto options = std::make_shared<runner::HostOptions>();
  app.description("Be a mock host: run a command file against each client, and print and check what it sends");
  app.footer(
      "Example:\n  printf 'SET 100000 0 1\\nENABLE\\n' >commands.txt\n  pipespec host -f commands.txt --record out");
  app.add_option("-f,--file", options->file, "GatordMock's commands, or a script (default: only the handshake)")
      ->option_text("FILE");
  app.add_option("-n,--namespace", options->name, "The socket's name (default: gatord_namespace)")->option_text("NAME");
  app.add_flag("-e,--echo", options->echo, "Also print each packet's bytes");
  app.add_option("--record", options->record_directory, "Keep each client's transcript and recordings")
      ->option_text("DIR");
  add_timeout_scale(app, options->settings.timeout_scale);
  return [options] {
    base::Cancellation cancellation;
    cancellation.on_signals();
    return std::to_underlying(runner::run_host(*options, report::print_now, cancellation));
  };
});

}  // namespace
}  // namespace pipespec::cli
