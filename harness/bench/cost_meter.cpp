#include "bench/cost_meter.h"

#include <algorithm>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "base/clock.h"
#include "process/room.h"
#include "wire/selection.h"

namespace pipespec::bench {
namespace {

// Empty for a stop.
std::optional<Duration> period_in(const wire::Frame& frame) {
  const auto selection = wire::decode_periodic_selection(frame.body(), frame.order);
  if (!selection || selection->key.value_or(0) == 0 || selection->uids.empty()) return std::nullopt;
  return std::chrono::microseconds(*selection->key);
}

}  // namespace

live::AttemptOptions CostMeter::attempt_options() {
  const auto on_packet = [this](wire::Sender sender, const wire::Frame& frame) {
    sender == wire::Sender::host ? on_command(frame) : on_client_packet(frame);
  };
  return {.observer = {.on_event = std::bind_front(&CostMeter::on_event, this),
                       .on_turn = std::bind_front(&CostMeter::on_turn, this),
                       .on_packet = on_packet},
          .on_look = [this](process::Family& family) { family_ = &family; }};
}

void CostMeter::on_event(const conversation::Event& event) {
  arrival_ = event.time;
  if (event.kind != conversation::EventKind::finished || session_ == nullptr) return;
  const rules::Status& status = session_->checker().status();
  seen_.broke_off = status.broken || !status.linked;
}

// A turn comes when a sleep ends, and before the command that follows it. So no spell holds the cost of a command.
void CostMeter::on_turn(const host::Session& session) {
  session_ = &session;
  turn_ = base::now();
  if (family_ == nullptr || calm_since_ == never || turn_ < calm_since_ + settling) return;
  if (!opening_) opening_ = read();
  if (turn_ < calm_since_ + settling + spell_length_) return;
  calm_since_ = never;
  const Reading first = *std::exchange(opening_, std::nullopt);
  Reading last = read();
  // We were held up, or one of its processes has ended and taken its CPU time along.
  if (last.time - first.time < spell_length_ / 2 || last.cpu < first.cpu) return;
  Spell spell{capturing_ || timeline_on_, first.time, last.time, last.cpu - first.cpu, last.cpu - first.cpu};
  for (const auto& [thread, queued] : first.queued) spell.runnable += std::max(last.queued[thread], queued) - queued;
  if (const std::uint64_t wake_ups = last.yardstick.wake_ups - first.yardstick.wake_ups; wake_ups != 0)
    spell.yardstick =
        static_cast<double>((last.yardstick.cpu - first.yardstick.cpu).count()) / static_cast<double>(wake_ups);
  seen_.spells.push_back(spell);
}

CostMeter::Reading CostMeter::read() {
  Reading reading{process::footprint_of(*family_).cpu, base::now(), yardstick_.read()};
  if (const auto sample = sampler_.take(*family_, 0)) {
    for (const conversation::ThreadSample& thread : sample->threads) reading.queued[thread.id] = thread.queued;
  }
  return reading;
}

void CostMeter::start_settling() {
  calm_since_ = arrival_;
  opening_.reset();
}

void CostMeter::on_command(const wire::Frame& frame) {
  using enum wire::PacketType;
  const wire::PacketType type = frame.header.type;
  start_settling();
  // Timed from before the write, since the client may take our CPU and answer before the write returns.
  asked_at_ = turn_;
  awaited_ = type == directory_request ? std::optional(directory) : std::nullopt;
  if (type == activate_timeline || type == deactivate_timeline) timeline_on_ = type == activate_timeline;
  if (type != periodic_selection) return;
  const std::optional<Duration> period = period_in(frame);
  capturing_ = period.has_value();
  if (!period) return;
  awaited_ = periodic_selection;
  leading_uid_.reset();
  seen_.selections.push_back({.asked = *period, .first = seen_.captures.size(), .end = seen_.captures.size()});
}

void CostMeter::on_client_packet(const wire::Frame& frame) {
  using enum wire::PacketType;
  const wire::PacketType type = frame.header.type;
  if (type == awaited_) {
    awaited_.reset();
    seen_.answers[type].push_back(arrival_ - asked_at_);
    start_settling();
  }
  if (wire::capture_kind(type, frame.body().size()) == wire::CaptureKind::periodic) {
    if (const auto capture = wire::decode_capture(wire::CaptureKind::periodic, frame.body(), frame.order))
      on_capture(*capture);
  } else if (type == periodic_selection && capturing_) {
    seen_.selections.back().echoed = period_in(frame);
  } else if (type == timeline_directory) {
    if (const auto declared = wire::TimelineDirectoryView::open(frame.body(), frame.order))
      schema_.emplace(to_model(*declared));
  } else if (type == timeline_messages && schema_) {
    std::ignore = schema_->visit(frame.body(), frame.order, [&]<class Message>(const Message& message, std::uint32_t) {
      if constexpr (std::is_same_v<Message, wire::Event>) note(seen_.events, message.timestamp);
    });
  }
}

void CostMeter::on_capture(const wire::CaptureView& capture) {
  for (const wire::Sample sample : capture.samples) {
    if (!leading_uid_) leading_uid_ = sample.uid;
    if (sample.uid != leading_uid_) continue;
    note(seen_.captures, capture.timestamp);
    if (capturing_) seen_.selections.back().end = seen_.captures.size();
    return;
  }
}

// Whatever a client stamps, the difference of two stamps must not overflow.
void CostMeter::note(std::vector<Stamped>& made, std::uint64_t timestamp) const {
  constexpr std::uint64_t stamp_range = std::uint64_t{1} << 62;
  made.push_back({Time(static_cast<Time::rep>(timestamp % stamp_range)), arrival_});
}

}  // namespace pipespec::bench
