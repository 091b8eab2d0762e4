#include "rules/connection_watch.h"

#include "rules/limit.h"
#include "wire/selection.h"

namespace pipespec::rules {
namespace {

wire::Decoded<Selection> read_selection(const wire::Frame& frame) {
  const auto convert = [](const auto& view) -> wire::Decoded<Selection> {
    if (!view) return std::unexpected(view.error());
    Selection selection{view->key, view->uids.to_vector()};
    std::ranges::sort(selection.uids);
    return selection;
  };
  return frame.header.type == wire::PacketType::periodic_selection
             ? convert(wire::decode_periodic_selection(frame.body(), frame.order))
             : convert(wire::decode_job_selection(frame.body(), frame.order));
}

bool is_fast(const Selection& periodic) {
  constexpr std::uint64_t slow_period_micros = 100'000;
  return !periodic.uids.empty() && periodic.key != 0U && periodic.key < slow_period_micros;
}

}  // namespace

void ConnectionWatch::on(const conversation::Event& event) {
  using enum conversation::EventKind;
  previous_event_ = std::exchange(context_.now, event.time);
  review_excuses();
  switch (event.kind) {
    case connected: context_.status.linked = true; break;
    case deadline: expire(); break;
    case ended: hung_up_at_ = never; [[fallthrough]];
    case finished: finish(); break;
    default: on_deed(event);
  }
  review_excuses();
}

void ConnectionWatch::on_deed(const conversation::Event& event) {
  using enum conversation::EventKind;
  if (event.side == conversation::Side::client) {
    if (event.kind == bytes) on_client_bytes(event.bytes);
    if (event.kind == hung_up) on_client_hang_up();
    // Until the ack it has nothing to drop.
    if (event.kind == filled && context_.status.acked)
      excuse(event.amount != 0 ? Excuses::Cause::held_up : Excuses::Cause::full_socket,
             event.time - Duration(event.amount), event.time);
    return;
  }
  if (event.kind == bytes) on_host_bytes(event.bytes);
  if (event.kind == shut_read || event.kind == shut_write || event.kind == hung_up) finish();
  if (event.kind == stalled) {
    context_.status.stalled = true;
    excuse(Excuses::Cause::stall, event.time, never);
  }
  if (event.kind == resumed) {
    if (std::exchange(context_.status.stalled, false)) context_.excuses.lift(event.time);
    context_.busy_until = std::max(context_.busy_until, event.time);
    timeline_.on_resume();
  }
}

void ConnectionWatch::make_way(Time now) { on({conversation::EventKind::finished, now}); }

void ConnectionWatch::excuse(Excuses::Cause cause, Time start, Time over) {
  context_.excuses.open(cause, start, over);
  review_excuses();
}

void ConnectionWatch::review_excuses() {
  Status& status = context_.status;
  context_.excuses.review(context_.now, context_.settings.grace(),
                          status.answers_owed() != 0 || status.timeline_directory_owed);
  status.excused = context_.excuses.in_force();
  context_.findings.excuse_loss(context_.excuses.cause_since(context_.now));
}

// A client that writes a few bytes at a time fills its socket with the answers to a flood, and no read shows it.
void ConnectionWatch::count_towards_flood() {
  constexpr std::uint64_t flood = 64;  // well above the four that gatord sends at once, and below any real queue
  constexpr Duration unhurried = std::chrono::milliseconds(10);  // time enough for a command that needs no answer
  const Duration pause = context_.now - std::exchange(last_command_, context_.now);
  if (pause >= unhurried && context_.status.answers_owed() == 0) hurried_commands_ = 0;
  if (++hurried_commands_ > flood) excuse(Excuses::Cause::flood, context_.now, context_.now);
}

void ConnectionWatch::on_client_bytes(Bytes bytes) {
  Status& status = context_.status;
  framing_.feed(bytes);
  while (const wire::Frame* frame = framing_.next()) {
    const std::size_t owed = status.answers_owed();
    try {
      on_client_packet(*frame);
    } catch (const LimitExceeded& limit) {
      context_.findings.pass_limit(fmt::format("{}, so packet {} was not judged", limit.what(), status.packets));
      status.provoked = true;  // what follows from a packet that we could not read is not the client's fault
    }
    if (owed != 0 && status.answers_owed() == 0) hurried_commands_ = 0;
  }
}

void ConnectionWatch::on_client_packet(const wire::Frame& frame) {
  using enum wire::PacketType;
  Status& status = context_.status;
  Findings& findings = context_.findings;
  if (listener_) listener_(wire::Sender::client, frame);
  const wire::PacketType type = frame.header.type;
  if (!may_send(wire::Sender::client, type)) return;
  const bool judged = handshake_.admit(type) && context_.judging() && !finished_;

  if (const auto kind = capture_kind(type, frame.header.length)) {
    on_capture(frame, *kind, judged);
  } else if (type == timeline_messages) {
    timeline_.on_messages(frame);
    if (judged) jobs_.on_timeline_packet();
  } else if (type == metadata) {
    handshake_.on_metadata(frame);
  } else if (type == directory) {
    handshake_.on_directory(frame);
    timeline_.on_barrier(handshake_.received());
  } else if (type == timeline_directory) {
    timeline_.on_directory(frame);
  } else if (const auto echo = read_selection(frame); !echo) {
    findings.unreadable("selection.length-fits", echo.error());
    status.broken = true;
  } else if (judged && ignores_echoes()) {
    if (type == periodic_selection) periodic_.selection().learn_period(*echo);
  } else if (judged) {
    type == periodic_selection ? periodic_.on_echo(*echo) : jobs_.on_echo(*echo);
    if (type == periodic_selection && !periodic_.selection().changing()) status.samples_fast = is_fast(*echo);
  }

  if (!status.metadata || type == metadata) return;
  if (std::ranges::find(listed_, type) == listed_.end()) {
    listed_.push_back(type);
    if (!status.lists(type))
      findings.at(type_word, "framing.types-listed", "the version table does not list the {} ({})", name_of(type),
                  family_and_id(type));
  }
  if (frame.header.length > status.metadata->max_data_length) {
    findings.at(length_word, "framing.within-max-length", "the {} has {} bytes, but the max data length is {}",
                name_of(type), frame.header.length, status.metadata->max_data_length);
  }
}

void ConnectionWatch::on_capture(const wire::Frame& frame, wire::CaptureKind kind, bool judged) {
  Status& status = context_.status;
  if (frame.header.type != type_of(kind)) {
    status.layouts.old_capture_type = true;
    context_.findings.at(
        type_word, "capture.type-current",
        "by its length of {} this is a periodic capture, under the timeline directory's type word as in 19.11",
        frame.header.length);
  }
  const auto capture = wire::decode_capture(kind, frame.body(), frame.order);
  if (!capture) {
    context_.findings.unreadable("capture.length-fits", capture.error());
    status.broken = true;
    return;
  }
  ++(kind == wire::CaptureKind::periodic ? status.captures : status.job_captures);
  if (!judged) return;
  // A job's first capture may be of a job that began before the connection.
  const auto earliest = kind == wire::CaptureKind::pre_job ? context_.started_at : context_.connected_at;
  // The first sample cannot be older than its selection, which shows a clock that is only a little behind.
  if (context_.live() && kind == wire::CaptureKind::periodic && status.captures == 1)
    context_.clock.on_stamp(time_of(capture->timestamp), first_selection_, context_.now, context_.findings,
                            "capture.timestamps-on-clock", in_body(0, 8));
  const bool on_clock =
      context_.on_clock(capture->timestamp, earliest, "capture.timestamps-on-clock", in_body(0, 8)).has_value();
  const Time stamp = context_.clock.corrected(capture->timestamp);
  const bool periodic = kind == wire::CaptureKind::periodic;
  if (context_.live() && on_clock && periodic)
    context_.follow_drift(capture_delays_, stamp, "capture.timestamps-on-clock", in_body(0, 8));
  if (context_.live() && on_clock && kind == wire::CaptureKind::post_job) context_.program->on_work(stamp, 0);
  if (!periodic) timeline_.on_job_capture();
  if (capture->samples.empty()) (periodic ? periodic_.selection() : jobs_.selection()).admit_empty(stamp);
  periodic ? periodic_.on_capture(*capture, stamp) : jobs_.on_capture(*capture, stamp);
}

void ConnectionWatch::on_host_bytes(Bytes bytes) {
  Status& status = context_.status;
  const auto note_header = [&](const wire::Header& header) {
    const bool unknown = find_kind(header.type) == nullptr && is_well_formed(header.type);
    status.provoked |=
        !(unknown || may_send(wire::Sender::host, header.type)) || header.length > status.longest_command();
    past_max_length_ |= status.metadata && header.length > status.metadata->max_data_length;
  };
  if (!commands_) commands_.emplace(status.order);
  commands_->feed(bytes);
  wire::Framer::Status step{};
  while ((step = commands_->next()) == wire::Framer::Status::done) {
    if (listener_) listener_(wire::Sender::host, commands_->frame());
    note_header(commands_->frame().header);
    on_command(commands_->frame());
  }
  if (const auto unfinished = commands_->header()) note_header(*unfinished);
  status.huge_announced |= step == wire::Framer::Status::too_long;
  status.provoked |= status.huge_announced;
  last_host_write_ = context_.now;
}

void ConnectionWatch::on_command(const wire::Frame& frame) {
  using enum wire::PacketType;
  Status& status = context_.status;
  const wire::PacketType type = frame.header.type;
  const bool optional = type != ack && type != directory_request;
  context_.unknown_sent |= optional && !status.lists(type);
  commands_before_ack_ |= !status.acked && type != ack;
  count_towards_flood();
  timeline_.on_command();
  if (!may_send(wire::Sender::host, type)) return;

  if (type == periodic_selection || type == job_selection) {
    auto selection = read_selection(frame);
    status.provoked |= !selection;
    status.samples_fast |= selection && type == periodic_selection && is_fast(*selection);
    if (!first_selection_) first_selection_ = previous_event_;  // a write is timed when it is over
    if (selection && ignores_echoes()) {
      if (type == periodic_selection && status.acked) periodic_.take_as_echoed(*selection);
    } else if (selection) {
      (type == periodic_selection ? periodic_.selection() : jobs_.selection()).on_command(std::move(*selection));
    }
    return;
  }
  status.provoked |= frame.header.length != 0;
  if (type == ack) handshake_.on_ack();
  if (!status.acked) return;
  if (type == directory_request) {
    handshake_.on_request();
    timeline_.on_request();
  }
  if (!status.lists(activate_timeline)) return;
  if (type == activate_timeline) timeline_.on_activate();
  if (type == deactivate_timeline && status.lists(type)) timeline_.on_deactivate(handshake_.called_for() + 1);
}

void ConnectionWatch::on_client_hang_up() {
  Status& status = context_.status;
  if (!status.linked) return;
  // The rest of a command that is cut in two follows in milliseconds. A client need not wait for it without end.
  constexpr Duration longest_wait = std::chrono::milliseconds(500);
  const bool left_waiting =
      commands_ && !commands_->partial().empty() && context_.now - last_host_write_ > longest_wait;
  status.provoked |= past_max_length_ || left_waiting;
  hung_up_at_ = context_.now;
  const auto fault = [&](RuleId rule, std::string message) {
    hang_up_fault_ = Finding{rule, rule->level, std::move(message)};
  };
  if (status.provoked || status.broken || commands_before_ack_ || handshake_.ack_withheld()) {
    hang_up_fault_.reset();
  } else if (status.packets == 0) {
    fault("metadata.comes-first", "the client connected, and hung up without sending its metadata");
  } else if (context_.unknown_sent) {
    fault("framing.unknown-skipped", "the client hung up after a well-framed packet that it does not know");
  } else {
    fault("survival.connection-kept",
          fmt::format("the client hung up after {} packets, though its program went on", status.packets));
  }
  finish();
}

Time ConnectionWatch::answer_deadline() const {
  if (!context_.judging()) return never;
  return std::min({handshake_.deadline(), periodic_.deadline(), jobs_.deadline(), timeline_.deadline()});
}

Time ConnectionWatch::deadline() const {
  const Settings& settings = context_.settings;
  if (hung_up_at_ != never) return hung_up_at_ + (hang_up_fault_ ? settings.patience() : settings.survival());
  if (!context_.status.linked || context_.status.stalled) return never;
  // A packet that is on its way may be the answer.
  const Time answer = answer_deadline();
  return framing_.unfinished_since() <= answer && framing_.unfinished_since() != never ? framing_.deadline() : answer;
}

void ConnectionWatch::expire() {
  if (context_.now < deadline()) return;
  if (const Time hung_up_at = std::exchange(hung_up_at_, never); hung_up_at != never) {
    const auto excused = context_.looking_back_to(hung_up_at);
    if (hang_up_fault_) context_.findings.report(hang_up_fault_->rule, hang_up_fault_->message);
    return;
  }
  const auto expire_if_due = [&](auto& watch) {
    const bool due = watch.deadline() <= context_.now;
    if (due) watch.expire();
    return due;
  };
  // One silence is one finding: the first wait that failed.
  const Time first = answer_deadline();
  const auto expire_if_first = [&](auto& watch) { return watch.deadline() == first && expire_if_due(watch); };
  static_cast<void>(expire_if_due(framing_) || expire_if_first(periodic_) || expire_if_first(jobs_) ||
                    expire_if_first(timeline_) || expire_if_first(handshake_));
}

Time ConnectionWatch::settled_time(Time time) const {
  const Status& status = context_.status;
  if (hung_up_at_ != never) return never;
  if (!status.linked || status.stalled || status.broken) return Time{};
  if (framing_.unfinished_since() <= time) return never;
  if (!context_.judging()) return Time{};
  if (status.answers_owed() != 0 || status.timeline_directory_owed) return never;
  return timeline_.guids().settled_time(time);
}

void ConnectionWatch::finish() {
  context_.status.linked = false;
  if (std::exchange(finished_, true)) return;
  framing_.finish();
  handshake_.finish();
  periodic_.finish();
  periodic_.values().finish();
  periodic_.selection().finish();
  jobs_.selection().finish();
  timeline_.finish();
}

}  // namespace pipespec::rules
