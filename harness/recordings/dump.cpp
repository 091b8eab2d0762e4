#include "recordings/dump.h"

#include <map>

#include "base/text.h"
#include "print/conversation.h"
#include "recordings/input.h"
#include "report/terminal.h"
#include "rules/command_watch.h"
#include "rules/framing_watch.h"
#include "rules/limit.h"
#include "rules/packet_checks.h"

namespace pipespec::recordings {
namespace {

// Cuts a client's bytes into packets, and learns its layout, as the checker does. It does without the rest of the
// checker, which remembers every GUID.
class ClientStream {
 public:
  void feed(Bytes bytes) {
    unread_ += bytes.size();
    framing_.feed(bytes);
  }

  const wire::Frame* next() {
    const wire::Frame* frame = framing_.next();
    if (frame == nullptr) return nullptr;
    unread_ -= frame->bytes.size();
    try {
      learn_layout(*frame);
    } catch (const rules::LimitExceeded&) {  // NOLINT(bugprone-empty-catch): the printer names its own, lower limit
    }
    return frame;
  }

  // Why some bytes at the end were not printed, if any were not.
  std::span<const rules::Finding> finish() {
    framing_.finish();
    return unread_ == 0 ? std::span<const rules::Finding>() : findings_.all();
  }

  const rules::Status& status() const { return context_.status; }

 private:
  void learn_layout(const wire::Frame& frame) {
    using enum wire::PacketType;
    rules::Layouts& layouts = context_.status.layouts;
    const wire::PacketType type = print::type_read_as(frame.header);
    layouts.old_capture_type |= type != frame.header.type;
    if (type == metadata) check_metadata(frame, ignored_, layouts);
    if (type == directory) check_directory(frame, ignored_, layouts);
    if (type == timeline_directory) check_timeline_directory(frame, ignored_, layouts);
  }

  rules::Settings settings_{rules::Source::recording};
  rules::Findings findings_;
  rules::Findings ignored_;
  rules::ClockWatch clock_;
  rules::Context context_{settings_, findings_, clock_};
  rules::FramingWatch framing_{context_};
  std::uint64_t unread_ = 0;
};

using Style = print::Conversation::Style;

struct DumpedConnection {
  DumpedConnection(print::Output& output, Style style, std::size_t number, Time start)
      : conversation(output, style, number, start) {}

  print::Conversation conversation;
  ClientStream client{};
  std::optional<wire::Framer> host{};
  std::uint64_t host_packets = 0;
  bool over = false;
};

class FileDump {
 public:
  FileDump(const DumpOptions& options, const print::Output::Sink& out, const print::Output::Sink& complaints)
      : options_(options), input_(options.path), output_(out), complaints_(complaints) {}

  report::ExitStatus run() {
    try {
      input_.read(
          {.on_event = [&](const conversation::Event& event) { on(event); }, .on_block = [&] { output_.flush(); }});
    } catch (const std::runtime_error&) {
      output_.flush();
      throw;
    }
    end_connections(true);
    if (damaged_ > 1) complain(base::counted(damaged_, "packet") + " in all could not be read");
    return status_;
  }

 private:
  bool is_transcript() const { return input_.kind() == FileKind::transcript; }
  // A script may send nonsense on purpose.
  bool is_played(wire::Sender sender) const { return is_transcript() && sender == played_; }

  void on(const conversation::Event& event) {
    using enum conversation::EventKind;
    if (!first_time_) first_time_ = event.time;
    if (event.kind == started) played_ = conversation::other(event.side);
    if (event.kind == judged) played_.reset();
    if (event.kind == connected) end_connections(false);
    DumpedConnection& connection = connection_of(event.connection);
    connection.over |= event.kind == hung_up;
    connection.conversation.on_event(event);
    if (event.kind != bytes) return;
    if (event.side == wire::Sender::client) {
      connection.client.feed(event.bytes);
      while (const wire::Frame* frame = connection.client.next()) print_packet(connection, event.side, *frame);
      return;
    }
    if (!connection.host) connection.host.emplace(connection.client.status().order);
    for (connection.host->feed(event.bytes); connection.host->next() == wire::Framer::Status::done;
         ++connection.host_packets)
      print_packet(connection, event.side, connection.host->frame());
    if (is_transcript()) return;
    for (commands_.feed(event.bytes); commands_.next() != nullptr;) {
    }
  }

  DumpedConnection& connection_of(conversation::ConnectionId id) {
    const Style style = options_.json ? Style::json : options_.hex ? Style::text_and_hex : Style::text;
    return connections_.try_emplace(id, output_, style, is_transcript() ? id : 0, *first_time_).first->second;
  }

  void print_packet(DumpedConnection& connection, wire::Sender sender, const wire::Frame& frame) {
    const auto damage = connection.conversation.on_packet(sender, frame);
    if (!damage || is_played(sender)) return;
    status_ = std::max(status_, damage->past_limit ? report::ExitStatus::no_verdict : report::ExitStatus::broken);
    if (++damaged_ == 1 || damage->past_limit)
      complain(fmt::format("{}, byte {}: {}", name_of(frame.header.type), damage->byte, damage->message));
  }

  // Connections may interleave, so each is kept until it is over and another begins.
  void end_connections(bool all) {
    for (auto entry = connections_.begin(); entry != connections_.end();) {
      const bool over = all || entry->second.over;
      if (over) end(entry->first, entry->second);
      entry = over ? connections_.erase(entry) : std::next(entry);
    }
    output_.flush();
  }

  void end(conversation::ConnectionId id, DumpedConnection& connection) {
    const std::string which = is_transcript() ? fmt::format("connection {}: ", id) : "";
    const rules::Status& client = connection.client.status();
    std::span<const rules::Finding> faults = connection.client.finish();
    if (input_.kind() == FileKind::host_recording) {
      commands_.give_up("the file is cut short");
      // What put the stream out of step is the last that was found.
      if (commands_.lost()) faults = std::span(host_findings_.all()).last(1);
      summarise("a host's stream of " + base::counted(connection.host_packets, "packet"));
    } else if (client.packets != 0) {
      summarise(fmt::format("{}a client's stream of {}; layout: {}", which, base::counted(client.packets, "packet"),
                            describe(client.layouts)));
    }
    for (const rules::Finding& fault : faults) {
      if (is_transcript() && fault.rule == rules::RuleId("framing.packets-whole")) {
        summarise(which + "the connection ends inside " + report::place_text(*fault.place));
      } else if (is_played(wire::Sender::client)) {
        summarise(which + report::place_text(*fault.place) + ": " + fault.message);
      } else {
        complain(which + report::place_text(*fault.place) + ": " + fault.message);
        status_ = std::max(status_, report::ExitStatus::broken);
      }
    }
  }

  void summarise(const std::string& text) { options_.json ? complain(text) : output_.put(text, "\n"); }

  void complain(const std::string& text) {
    output_.flush();
    complaints_(base::printable("pipespec: " + input_.name() + ": " + text) + '\n');
  }

  const DumpOptions& options_;
  FileInput input_;
  print::Output output_;
  const print::Output::Sink& complaints_;
  std::map<conversation::ConnectionId, DumpedConnection> connections_;
  std::optional<wire::Sender> played_ = wire::Sender::host;
  rules::Findings host_findings_;
  rules::CommandWatch commands_{host_findings_, nullptr};  // of a host's recording
  std::optional<Time> first_time_;
  std::uint64_t damaged_ = 0;
  report::ExitStatus status_ = report::ExitStatus::kept;
};

}  // namespace

report::ExitStatus dump_file(const DumpOptions& options, const print::Output::Sink& out,
                             const print::Output::Sink& complaints) {
  return FileDump(options, out, complaints).run();
}

}  // namespace pipespec::recordings
