#include "client/machine.h"

#include <stdexcept>

#include "wire/packet.h"

namespace pipespec::client {
namespace {

using wire::PacketType;
using UidSpan = std::span<const std::uint16_t>;

std::string seven_bit(std::string text) {
  std::ranges::replace_if(text, [](char c) { return !wire::is_seven_bit({&c, 1}); }, '?');
  return text;
}

bool is_timeline(PacketType type) {
  return type == PacketType::activate_timeline || type == PacketType::deactivate_timeline ||
         type == PacketType::timeline_directory || type == PacketType::timeline_messages;
}

wire::Metadata metadata_for(const Settings& settings) {
  wire::Metadata metadata{.pid = settings.pid,
                          .info = seven_bit(settings.info),
                          .hardware_version = seven_bit(settings.hardware_version),
                          .software_version = seven_bit(settings.software_version),
                          .process_name = seven_bit(settings.process_name)};
  for (const wire::PacketKind& kind : wire::packet_kinds) {
    if (settings.timeline != TimelineMode::unsupported || !is_timeline(kind.type))
      metadata.packets.push_back({kind.type});
  }
  settings.handlers.extend(metadata.packets);
  return metadata;
}

}  // namespace

Machine::Machine(const wire::Directory& directory, Settings settings)
    : settings_(std::move(settings)),
      counters_(directory),
      directory_(wire::to_bytes(directory, settings_.order)),
      metadata_(metadata_for(settings_)),
      commands_(settings_.handlers),
      declarations_(wire::to_bytes(wire::standard_timeline_directory(settings_.thread_id_size), settings_.order)) {
  const std::size_t longest_capture =
      wire::samples_at(wire::CaptureKind::pre_job) + (wire::List<wire::Sample>::stride * counters_.uid_limit());
  const std::size_t longest_packet = std::max({directory_.size(), encoded_size(metadata_), declarations_.size()});
  const std::size_t longest =
      std::max<std::size_t>({settings_.max_data_length, longest_capture, longest_packet - wire::header_size});
  if (longest > wire::max_body_size) throw std::length_error("a packet's body takes at most 64 MiB");
  metadata_.max_data_length = static_cast<std::uint32_t>(longest);

  using wire::Frame;
  commands_.add(PacketType::directory_request, [this](const Frame&) { append(session_.output, directory_); });
  commands_.add(PacketType::periodic_selection, [this](const Frame& frame) { select_periodic(frame.body()); });
  commands_.add(PacketType::job_selection, [this](const Frame& frame) { select_per_job(frame.body()); });
  if (settings_.timeline == TimelineMode::unsupported) return;
  commands_.add(PacketType::activate_timeline, [this](const Frame&) { activate_timeline(); });
  commands_.add(PacketType::deactivate_timeline, [this](const Frame&) { session_.timeline_on = false; });
}

template <class Packet>
void Machine::send(const Packet& packet) {
  const std::size_t start = session_.output.size();
  session_.output.resize(start + encoded_size(packet));
  encode(packet, settings_.order, MutableBytes(session_.output).subspan(start)).value();
}

bool Machine::apply(Input input) {
  const auto next = next_state(state_, input);
  state_ = next.value_or(state_);
  return next.has_value();
}

void Machine::link_up() {
  if (!apply(Input::link_up)) return;
  session_.framer = wire::Framer(settings_.order, metadata_.max_data_length);
  send(metadata_);
}

void Machine::link_down() {
  if (apply(Input::link_down)) session_ = Session();
}

void Machine::stop() {
  if (apply(Input::stop)) session_ = Session();
}

wire::Framer::Status Machine::step(Time now) {
  const auto status = session_.framer.next();
  if (status != wire::Framer::Status::done) return status;
  now_ = now;
  const wire::Frame& frame = session_.framer.frame();
  if (frame.header.type != PacketType::ack) {
    if (apply(Input::command)) commands_.dispatch(frame, metadata_.packets);
  } else if (apply(Input::ack)) {
    append(session_.output, directory_);
    if (settings_.timeline == TimelineMode::from_ack) activate_timeline();
  }
  return status;
}

void Machine::take_output(ByteVector& bytes) {
  bytes.clear();
  bytes.swap(session_.output);
}

// A selection that cannot be read changes nothing, here and below.
void Machine::select_periodic(Bytes body) {
  const auto command = wire::decode_periodic_selection(body, settings_.order);
  if (!command) return;
  const std::uint32_t asked = command->key.value_or(0);
  session_.periodic = asked != 0 ? Selection(counters_, command->uids) : Selection();
  session_.next_capture = never;
  wire::BasicSelection<std::uint32_t, UidSpan> echo;
  if (!session_.periodic.empty()) {
    const auto period = std::clamp<std::int64_t>(settings_.min_period.count(), asked, 0xffffffff);
    echo = {static_cast<std::uint32_t>(period), session_.periodic.uids()};
    session_.period = std::chrono::microseconds(period);
    session_.next_capture = now_;
  }
  send(echo);
}

void Machine::select_per_job(Bytes body) {
  const auto command = wire::decode_job_selection(body, settings_.order);
  if (!command) return;
  session_.per_job = Selection(counters_, command->uids);
  session_.object_id = command->key.value_or(0);
  session_.ticket = JobTicket{++job_selections_};
  wire::BasicSelection<std::uint64_t, UidSpan> echo;
  if (captures_jobs()) echo = {session_.object_id, session_.per_job.uids()};
  send(echo);
}

void Machine::activate_timeline() {
  if (!std::exchange(session_.timeline_on, true)) append(session_.output, declarations_);
}

void Machine::on_wake(Time now) {
  if (session_.periodic.empty() || now < session_.next_capture) return;
  const std::int64_t missed = (now - session_.next_capture) / session_.period;
  session_.next_capture += (missed + 1) * session_.period;
  dropped_captures_ += missed;
  if (has_room_for_captures()) {
    capture(wire::CaptureKind::periodic, session_.periodic, now);
  } else {
    ++dropped_captures_;
  }
}

JobTicket Machine::begin_job(Time now) {
  if (!captures_jobs()) return JobTicket::none;
  if (!has_room_for_captures()) {
    ++dropped_captures_;
    return JobTicket::none;
  }
  capture(wire::CaptureKind::pre_job, session_.per_job, now);
  return session_.ticket;
}

void Machine::end_job(Time now, JobTicket ticket) {
  if (ticket != JobTicket::none && ticket == session_.ticket)
    capture(wire::CaptureKind::post_job, session_.per_job, now);
}

void Machine::capture(wire::CaptureKind kind, Selection& selection, Time now) {
  // Two captures may fall on one tick of the clock, and a counter's timestamps must still rise.
  last_timestamp_ = std::max(now, last_timestamp_ + Duration(1));
  send(wire::CaptureSpan{kind, static_cast<std::uint64_t>(last_timestamp_.count()), session_.object_id,
                         selection.sample(counters_)});
}

bool Machine::declare(const wire::Message& message) {
  const ByteVector packet =
      wire::to_bytes(wire::TimelineMessages{settings_.thread_id_size, {message}}, settings_.order);
  if (packet.size() - wire::header_size > metadata_.max_data_length) return false;
  append(declarations_, packet);
  record(packet);
  return true;
}

bool Machine::record(Bytes packet) {
  if (!session_.timeline_on || packet.size() - wire::header_size > metadata_.max_data_length) return false;
  append(session_.output, packet);
  return true;
}

}  // namespace pipespec::client
