#include "runner/console.h"

#include <fmt/format.h>

#include "base/text.h"
#include "report/terminal.h"

namespace pipespec::runner {

ConsoleConnection::ConsoleConnection(Console& console, std::size_t number)
    : console_(console),
      conversation_(console.output, console.packets.value_or(print::Conversation::Style::text), number, console.start) {
  ++console.connections;
  if (console.record_directory.empty()) return;
  recorder_.emplace(console.record_directory, console.next_recording, console.timeout_scale);
  console.next_recording = recorder_->number() + 1;
}

void ConsoleConnection::on_event(const conversation::Event& event) {
  if (recorder_) recorder_->on(event);
  conversation_.on_event(event);
  if (recorder_ && event.kind == conversation::EventKind::connected)
    say(wire::Sender::client, "recorded in " + recorder_->stem() + ".transcript, .client.bin and .host.bin");
}

void ConsoleConnection::on_packet(wire::Sender sender, const wire::Frame& frame) {
  if (console_.packets) conversation_.on_packet(sender, frame);
}

void ConsoleConnection::on_finding(const rules::Finding& finding) {
  say(finding.rule->id.starts_with("host.") ? wire::Sender::host : wire::Sender::client,
      finding.level == rules::Level::must ? "FAIL" : "NOTE");
  console_.output.put(report::finding_text(finding));
}

void ConsoleConnection::say(wire::Sender about, const std::string& text) {
  conversation_.say(about, base::printable(text));
}

void ConsoleConnection::summarise(const rules::Checker& checker) {
  const rules::Status& status = checker.status();
  const rules::Outcome outcome = checker.outcome();
  say(wire::Sender::client, fmt::format("sent {}, with {}; layout: {}", base::counted(status.packets, "packet"),
                                        base::counted(status.captures, "periodic capture"),
                                        status.packets == 0 ? "not known" : describe(status.layouts)));
  say(wire::Sender::client, base::printable_block(report::verdict_line(outcome)));
  for (const rules::Finding& finding : outcome.findings) {
    console_.output.put("  ", finding.rule->id, " (", name_of(finding.level), "), ",
                        base::counted(finding.count, "time"), "\n");
  }
  console_.past_limit += checker.limit_passed().empty() ? 0 : 1;
  console_.failed += outcome.verdict == conversation::Verdict::fail ? 1 : 0;
}

void ConsoleConnection::flush() {
  if (recorder_) recorder_->flush();
  console_.output.flush();
}

}  // namespace pipespec::runner
