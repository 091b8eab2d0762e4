#include "runner/relay.h"

#include "cli/command.h"
#include "report/terminal.h"

namespace pipespec::cli {
namespace {

const Command relay_command("relay", [](CLI::App& app) -> Action {
  const auto options = std::make_shared<runner::RelayOptions>();
  app.description("Join a real client to the real host that is listening, and judge both");
  app.footer("Example:\n  pipespec relay --record out -- ./my-app --model small.tflite");
  app.add_option("CLIENT", options->command, "The program to start, with its arguments, after --")->required();
  app.add_option("--record", options->record_directory, "Keep each connection's transcript and recordings")
      ->option_text("DIR");
  app.add_flag("-v,--verbose", options->verbose, "Also print each packet");
  app.add_option("-n,--namespace", options->name, "The name of the host's socket (default: gatord_namespace)")
      ->option_text("NAME");
  app.add_flag("--trust-any-user", options->trusted.everyone, "Also talk to a host of another user than you or root");
  add_timeout_scale(app, options->settings.timeout_scale);
  return [options] {
    base::Cancellation cancellation;
    cancellation.on_signals();
    return std::to_underlying(runner::run_relay(*options, report::print_now, cancellation));
  };
});

}  // namespace
}  // namespace pipespec::cli
