#include "recordings/dump.h"

#include "base/text.h"
#include "print/conversation.h"
#include "recordings/host_stream.h"
#include "recordings/input.h"
#include "report/terminal.h"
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

class FileDump {
 public:
  FileDump(const DumpOptions& options, const print::Output::Sink& out, const print::Output::Sink& complaints)
      : options_(options), input_(options.path), output_(out), complaints_(complaints) {}

  report::ExitStatus run() {
    start_connection();
    try {
      input_.read(
          {.on_event = [&](const conversation::Event& event) { on(event); }, .on_block = [&] { output_.flush(); }});
    } catch (const std::runtime_error&) {
      output_.flush();
      throw;
    }
    end_connection();
    if (damaged_ > 1) complain(base::counted(damaged_, "packet") + " in all could not be read");
    return status_;
  }

 private:
  void on(const conversation::Event& event) {
    if (!first_time_) first_time_ = event.time;
    if (event.kind == conversation::EventKind::connected) {
      end_connection();
      ++connection_;
      start_connection();
    }
    conversation_->on_event(event);
    if (event.kind != conversation::EventKind::bytes) return;
    if (event.side == wire::Sender::client) {
      client_->feed(event.bytes);
      while (const wire::Frame* frame = client_->next()) print_packet(wire::Sender::client, *frame);
    } else {
      if (!host_) host_.emplace(client_->status().order);
      host_->feed(event.bytes);
      while (const wire::Frame* frame = host_->next()) print_packet(wire::Sender::host, *frame);
    }
  }

  void print_packet(wire::Sender sender, const wire::Frame& frame) {
    const auto damage = conversation_->on_packet(sender, frame);
    // A transcript's host may send nonsense on purpose.
    if (!damage || (sender == wire::Sender::host && input_.kind() == FileKind::transcript)) return;
    status_ = std::max(status_, damage->past_limit ? report::ExitStatus::no_verdict : report::ExitStatus::broken);
    if (++damaged_ == 1 || damage->past_limit)
      complain(fmt::format("{}, byte {}: {}", name_of(frame.header.type), damage->byte, damage->message));
  }

  void start_connection() {
    client_.emplace();
    host_.reset();
    conversation_.emplace(output_,
                          options_.json  ? Style::json
                          : options_.hex ? Style::text_and_hex
                                         : Style::text,
                          connection_, first_time_.value_or(Time{}));
  }

  void end_connection() {
    std::span<const rules::Finding> faults = client_->finish();
    if (input_.kind() == FileKind::host_recording) {
      host_->finish();
      faults = host_->findings();
      summarise("a host's stream of " + base::counted(host_->packets(), "packet"));
    } else if (client_->status().packets != 0) {
      summarise(fmt::format("a client's stream of {}; layout: {}", base::counted(client_->status().packets, "packet"),
                            describe(client_->status().layouts)));
    }
    for (const rules::Finding& fault : faults) {
      if (input_.kind() == FileKind::transcript && fault.rule == rules::RuleId("framing.packets-whole")) {
        summarise("the connection ends inside " + report::place_text(*fault.place));
        continue;
      }
      complain(report::place_text(*fault.place) + ": " + fault.message);
      status_ = std::max(status_, report::ExitStatus::broken);
    }
    output_.flush();
  }

  void summarise(const std::string& text) { options_.json ? complain(text) : output_.put(text, "\n"); }

  void complain(const std::string& text) {
    output_.flush();
    complaints_(base::printable("pipespec: " + input_.name() + ": " + text) + '\n');
  }

  using Style = print::Conversation::Style;

  const DumpOptions& options_;
  FileInput input_;
  print::Output output_;
  const print::Output::Sink& complaints_;
  std::optional<ClientStream> client_;
  std::optional<HostStream> host_;
  std::optional<print::Conversation> conversation_;
  std::size_t connection_ = 0;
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
