#include "client/machine.h"

#include <stdexcept>
#include <tuple>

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
      session_(counters_),
      timeline_(settings_, session_.output) {
  const std::size_t longest_capture =
      wire::samples_at(wire::CaptureKind::pre_job) + (wire::List<wire::Sample>::stride * counters_.uid_limit());
  const std::size_t longest_packet =
      std::max({directory_.size(), encoded_size(metadata_),
                encoded_size(wire::standard_timeline_directory(settings_.thread_id_size))});
  const std::size_t longest =
      std::max<std::size_t>({settings_.max_data_length, longest_capture, longest_packet - wire::header_size});
  if (longest > wire::max_body_size) throw std::length_error("a packet's body takes at most 64 MiB");
  metadata_.max_data_length = static_cast<std::uint32_t>(longest);

  using wire::Frame;
  commands_.add(PacketType::directory_request, [this](const Frame&) { append(session_.output, directory_); });
  commands_.add(PacketType::periodic_selection, [this](const Frame& frame) { select_periodic(frame.body()); });
  commands_.add(PacketType::job_selection, [this](const Frame& frame) { select_per_job(frame.body()); });
  if (settings_.timeline == TimelineMode::unsupported) return;
  commands_.add(PacketType::activate_timeline, [this](const Frame&) { timeline_.activate(); });
  commands_.add(PacketType::deactivate_timeline, [this](const Frame&) { deactivate_timeline(); });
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

void Machine::link_up(bool lossless) {
  if (!apply(Input::link_up)) return;
  session_.framer = wire::Framer(settings_.order, metadata_.max_data_length);
  session_.lossless = lossless;
  timeline_.set_lossless(lossless);
  send(metadata_);
}

void Machine::link_down() {
  if (apply(Input::link_down)) end_session();
}

void Machine::stop() {
  if (apply(Input::stop)) end_session();
}

void Machine::end_session() {
  session_ = Session(counters_);
  timeline_.turn_off();
  timeline_.set_lossless(false);
}

void Machine::hold() {
  if (std::exchange(session_.holding, true)) return;
  // The first hold counts from zero, so that a program may count before it starts the service.
  if (std::exchange(held_before_, true)) session_.periodic.skip_unselected();
  if (settings_.timeline != TimelineMode::unsupported) timeline_.hold();
}

void Machine::end_hold() {
  session_.holding = false;
  if (!timeline_.on()) timeline_.turn_off();
}

bool Machine::awaits_host() const {
  if (!session_.holding || session_.had_deactivation) return false;
  return timeline_.holds_records() || (session_.periodic.empty() && session_.periodic.has_news());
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
    if (settings_.timeline == TimelineMode::from_ack) timeline_.activate();
  }
  return status;
}

void Machine::take_output(ByteVector& bytes) {
  timeline_.catch_up(now_);
  bytes.clear();
  bytes.swap(session_.output);
}

// A selection that cannot be read changes nothing, here and below.
void Machine::select_periodic(Bytes body) {
  const auto command = wire::decode_periodic_selection(body, settings_.order);
  if (!command) return;
  const std::uint32_t asked = command->key.value_or(0);
  std::vector<std::uint16_t> uids = counters_.known(asked != 0 ? command->uids : wire::List<std::uint16_t>());
  if (session_.periodic.has_counts_outside(uids)) capture(wire::CaptureKind::periodic, session_.periodic, now_);
  if (!session_.holding) session_.periodic.skip_unselected();
  session_.periodic.select(std::move(uids));
  session_.had_selection = true;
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
  session_.per_job.skip_unselected();
  session_.per_job.select(counters_.known(command->uids));
  session_.object_id = command->key.value_or(0);
  session_.ticket = JobTicket{++job_selections_};
  wire::BasicSelection<std::uint64_t, UidSpan> echo;
  if (captures_jobs()) echo = {session_.object_id, session_.per_job.uids()};
  send(echo);
}

void Machine::deactivate_timeline() {
  session_.had_deactivation = true;
  if (!timeline_.on()) return;
  timeline_.catch_up(now_);
  timeline_.turn_off();
}

[[gnu::hot]] void Machine::on_wake(Time now) {
  now_ = now;
  if (now < session_.next_capture || session_.periodic.empty()) return;
  const std::int64_t missed = (now - session_.next_capture) / session_.period;
  session_.next_capture += (missed + 1) * session_.period;
  if (admit_capture()) capture(wire::CaptureKind::periodic, session_.periodic, now);
}

void Machine::capture_the_rest(Time now) {
  now_ = now;
  if (std::exchange(session_.next_capture, never) != never)
    capture(wire::CaptureKind::periodic, session_.periodic, now);
}

[[gnu::hot]] bool Machine::admit_capture() {
  if (session_.lossless || session_.output.size() <= settings_.backlog / 4) return true;
  ++dropped_captures_;
  timeline_.drop_capture();
  return false;
}

JobTicket Machine::begin_job(Time now) {
  if (!captures_jobs() || !admit_capture()) return JobTicket::none;
  capture(wire::CaptureKind::pre_job, session_.per_job, now);
  return session_.ticket;
}

void Machine::end_job(Time now, JobTicket ticket) {
  if (ticket != JobTicket::none && ticket == session_.ticket)
    capture(wire::CaptureKind::post_job, session_.per_job, now);
}

[[gnu::hot, gnu::flatten]] void Machine::capture(wire::CaptureKind kind, Selection& selection, Time now) {
  // Two captures may fall on one tick of the clock, and a counter's timestamps must still rise.
  last_timestamp_ = std::max(now, last_timestamp_ + Duration(1));
  send(wire::CaptureSpan{kind, static_cast<std::uint64_t>(last_timestamp_.count()), session_.object_id,
                         selection.sample()});
}

// False if one message alone is more than a packet may hold.
bool Machine::encode_records(std::span<const wire::Message> messages) {
  encoded_records_.clear();
  while (!messages.empty()) {
    std::size_t count = 0;
    std::size_t body_size = 0;
    for (; count < messages.size(); ++count) {
      const std::size_t size = wire::TimelineWriter::size_of(messages[count], settings_.thread_id_size);
      if (body_size + size > metadata_.max_data_length) break;
      body_size += size;
    }
    if (count == 0) return false;
    const std::size_t start = encoded_records_.size();
    encoded_records_.resize(start + wire::header_size + body_size);
    wire::TimelineWriter writer(MutableBytes(encoded_records_).subspan(start), settings_.order,
                                settings_.thread_id_size);
    for (const wire::Message& message : messages.first(count)) std::ignore = writer.add(message);
    writer.finish().value();
    messages = messages.subspan(count);
  }
  return true;
}

bool Machine::declare(const wire::Message& message) {
  if (!encode_records({&message, 1})) return false;
  timeline_.declare(encoded_records_);
  return true;
}

bool Machine::record(Bytes packet) {
  if (packet.size() - wire::header_size <= metadata_.max_data_length) return timeline_.record(packet);
  timeline_.drop_records(1);
  return false;
}

bool Machine::record(std::span<const wire::Message> messages) {
  if (!takes_records()) return false;
  if (encode_records(messages)) return timeline_.record(encoded_records_);
  timeline_.drop_records(1);
  return false;
}

}  // namespace pipespec::client
