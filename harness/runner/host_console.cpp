#include "runner/host_console.h"

#include <fmt/format.h>

#include "base/output_file.h"
#include "base/text.h"
#include "runner/console.h"
#include "runner/host_server.h"

namespace pipespec::runner {
namespace {

struct ConsoleClient : ConsoleConnection {
  using ConsoleConnection::ConsoleConnection;

  void on_turn(const host::Session& session) {
    if (session.done()) summarise(session.checker());
    flush();
  }
};

}  // namespace

report::ExitStatus run_host(const HostOptions& options, const print::Output::Sink& out,
                            const base::Cancellation& cancellation) {
  script::Script script = options.file.empty() ? script::parse_script("").value()
                                               : script::load_script(options.file, script::IfBlank::accept);
  if (script.plays != wire::Sender::host)
    throw std::runtime_error(options.file + ": the script plays a client, so it is for `certify --host`");
  if (!options.record_directory.empty()) base::make_output_directory(options.record_directory);
  using Style = print::Conversation::Style;
  Console console{print::Output(out), options.echo ? Style::text_and_hex : Style::text, options.record_directory,
                  options.settings.timeout_scale};
  HostServer server(std::move(script), options.name, options.settings, [&](std::size_t connection) {
    return host::observer_of(std::make_shared<ConsoleClient>(console, connection));
  });
  out("listening on " + base::printable(options.name) + "; Ctrl-C stops\n");
  server.serve(cancellation);
  out(fmt::format("stopped after {}; {} broke a must rule\n", base::counted(console.connections, "client"),
                  console.failed));
  if (console.failed != 0) return report::ExitStatus::broken;
  if (console.past_limit != 0)
    out(fmt::format("no verdict: {} passed a limit of pipespec\n", base::counted(console.past_limit, "client")));
  return console.past_limit != 0 ? report::ExitStatus::no_verdict : report::ExitStatus::kept;
}

}  // namespace pipespec::runner
