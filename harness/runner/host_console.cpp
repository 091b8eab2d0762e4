#include "runner/host_console.h"

#include <fmt/format.h>

#include "base/clock.h"
#include "base/output_file.h"
#include "base/text.h"
#include "print/conversation.h"
#include "report/terminal.h"
#include "runner/host_recorder.h"
#include "runner/host_server.h"

namespace pipespec::runner {
namespace {

// What all clients share.
struct Console {
  const HostOptions& options;
  print::Output output;
  Time start = base::now();
  std::size_t next_recording = 1;
  std::size_t clients = 0;
  std::size_t failed = 0;
  std::size_t past_limit = 0;
};

class ConsoleClient {
 public:
  ConsoleClient(Console& console, std::size_t connection)
      : console_(console),
        conversation_(console.output, console.options.echo ? Style::text_and_hex : Style::text, connection,
                      console.start) {
    const HostOptions& options = console.options;
    ++console.clients;
    if (options.record_directory.empty()) return;
    recorder_.emplace(options.record_directory, console.next_recording, options.timeout_scale);
    console.next_recording = recorder_->number() + 1;
  }

  void on_event(const conversation::Event& event) {
    if (recorder_) recorder_->on(event);
    conversation_.on_event(event);
    if (recorder_ && event.kind == conversation::EventKind::connected)
      say("recorded in " + recorder_->stem() + ".transcript, .client.bin and .host.bin");
  }

  void on_packet(wire::Sender sender, const wire::Frame& frame) { conversation_.on_packet(sender, frame); }

  void on_finding(const rules::Finding& finding) {
    say(finding.level == rules::Level::must ? "FAIL" : "NOTE");
    console_.output.put(report::finding_text(finding));
  }

  void on_notice(const std::string& text) { conversation_.say(wire::Sender::host, base::printable(text)); }

  void on_turn(const host::Session& session) {
    if (recorder_) recorder_->flush();
    if (session.done()) summarise(session);
    console_.output.flush();
  }

 private:
  using Style = print::Conversation::Style;

  void say(const std::string& text) { conversation_.say(wire::Sender::client, base::printable(text)); }

  // Findings scroll away under the packets, so they are listed again, with their final counts.
  void summarise(const host::Session& session) {
    const rules::Status& status = session.checker().status();
    const rules::Outcome outcome = session.outcome();
    say(fmt::format("sent {}, with {}; layout: {}", base::counted(status.packets, "packet"),
                    base::counted(status.captures, "periodic capture"),
                    status.packets == 0 ? "not known" : describe(status.layouts)));
    say(base::printable_block(report::verdict_line(outcome)));
    for (const rules::Finding& finding : outcome.findings) {
      console_.output.put("  ", finding.rule->id, " (", name_of(finding.level), "), ",
                          base::counted(finding.count, "time"), "\n");
    }
    console_.past_limit += session.checker().limit_passed().empty() ? 0 : 1;
    console_.failed += outcome.verdict == conversation::Verdict::fail ? 1 : 0;
  }

  Console& console_;
  print::Conversation conversation_;
  std::optional<HostRecorder> recorder_;
};

}  // namespace

report::ExitStatus run_host(const HostOptions& options, const print::Output::Sink& out,
                            const base::Cancellation& cancellation) {
  script::Script script = options.file.empty() ? script::parse_script("").value()
                                               : script::load_script(options.file, script::IfBlank::accept);
  if (!options.record_directory.empty()) base::make_output_directory(options.record_directory);
  Console console{options, print::Output(out)};
  HostServer server(
      std::move(script), options.name, {.timeout_scale = options.timeout_scale},
      [&](std::size_t connection) { return host::observer_of(std::make_shared<ConsoleClient>(console, connection)); });
  out("listening on " + base::printable(options.name) + "; Ctrl-C stops\n");
  server.serve(cancellation);
  out(fmt::format("stopped after {}; {} broke a must rule\n", base::counted(console.clients, "client"),
                  console.failed));
  if (console.failed != 0) return report::ExitStatus::broken;
  if (console.past_limit != 0)
    out(fmt::format("no verdict: {} passed a limit of pipespec\n", base::counted(console.past_limit, "client")));
  return console.past_limit != 0 ? report::ExitStatus::no_verdict : report::ExitStatus::kept;
}

}  // namespace pipespec::runner
