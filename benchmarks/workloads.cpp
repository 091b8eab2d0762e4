#include "workloads.h"

#include <numeric>

namespace pipespec::benchmarks {
namespace {

std::vector<std::uint16_t> first_uids(std::size_t count) {
  std::vector<std::uint16_t> uids(count);
  std::iota(uids.begin(), uids.end(), 0);
  return uids;
}

wire::Capture capture_of(wire::CaptureKind kind, std::size_t count, Dice& dice) {
  wire::Capture capture{kind, dice.any() >> 16, kind == wire::CaptureKind::periodic ? 0 : dice.any(), {}};
  for (const std::uint16_t uid : first_uids(count)) capture.samples.push_back({uid, dice.between(0, 1'000'000)});
  return capture;
}

}  // namespace

std::uint64_t Dice::any() {
  state_ = (state_ * 6364136223846793005) + 1442695040888963407;  // Knuth's generator, whose low bits are weak
  return state_ ^ (state_ >> 32);
}

std::string Dice::text(std::uint32_t shortest, std::uint32_t longest) {
  std::string letters(between(shortest, longest), ' ');
  for (char& letter : letters) letter = static_cast<char>(between('a', 'z'));
  return letters;
}

wire::Packet make_metadata(std::size_t count, Dice& dice) {
  wire::Metadata metadata{wire::current_version, 1 << 20,          dice.between(1, 99'999), dice.text(3, 12),
                          dice.text(0, 8),       dice.text(6, 16), dice.text(4, 40)};
  for (std::uint32_t row = 0; row < count; ++row) {
    const bool known = row < std::size(wire::packet_kinds);
    metadata.packets.push_back({known ? wire::packet_kinds[row].type : wire::PacketType{row << 16}});
  }
  return metadata;
}

wire::Packet make_directory(std::size_t count, Dice& dice) {
  constexpr std::size_t counters_in_category = 100;
  wire::Directory directory;
  for (const std::uint16_t uid : first_uids(count)) {
    if (uid % counters_in_category == 0) directory.categories.push_back({dice.text(8, 16), {}});
    directory.categories.back().counters.push_back({
        .uid = uid,
        .max_uid = uid,
        .counter_class = dice.between(0, 1) == 0 ? wire::CounterClass::delta : wire::CounterClass::absolute,
        .interpolation = dice.between(0, 1) == 0 ? wire::Interpolation::linear : wire::Interpolation::step,
        .multiplier = 1.0 / dice.between(1, 1000),
        .name = dice.text(6, 28) + std::to_string(uid),
        .description = dice.text(16, 72),
        .units = dice.between(0, 4) == 0 ? std::nullopt : std::optional(dice.text(2, 12)),
    });
  }
  return directory;
}

wire::Packet make_periodic_selection(std::size_t count, Dice&) {
  return wire::PeriodicSelection{period_microseconds, first_uids(count)};
}
wire::Packet make_job_selection(std::size_t count, Dice& dice) {
  return wire::JobSelection{dice.any(), first_uids(count)};
}
wire::Packet make_periodic_capture(std::size_t count, Dice& dice) {
  return capture_of(wire::CaptureKind::periodic, count, dice);
}
wire::Packet make_job_capture(std::size_t count, Dice& dice) {
  return capture_of(wire::CaptureKind::pre_job, count, dice);
}

wire::Packet make_timeline_directory(std::size_t count, Dice& dice) {
  wire::TimelineDirectory directory = wire::standard_timeline_directory(wire::ThreadIdSize::four);
  auto& declarations = directory.declarations;
  for (auto id = static_cast<std::uint32_t>(declarations.size()); id < count; ++id)
    declarations.push_back({id, dice.text(8, 20), dice.text(8, 20), "pI", "guid," + dice.text(4, 12)});
  declarations.resize(count);
  return directory;
}

wire::Packet make_timeline(std::size_t count, Dice& dice) {
  return TimelineSource(dice, TimelineSource::Guids::counted).next(count);
}

wire::TimelineMessages TimelineSource::next(std::size_t count) {
  wire::TimelineMessages packet{wire::ThreadIdSize::four, {}};
  while (packet.messages.size() < count) packet.messages.push_back(message());
  return packet;
}

wire::Message TimelineSource::message() {
  const std::uint32_t kind = dice_.between(0, 9);
  if (labels_.empty() || kind == 0) return wire::Label{declare(labels_), dice_.text(4, 32)};
  if (entities_.empty() || kind <= 2) return wire::Entity{declare(entities_)};
  if (kind == 3) return wire::EventClass{declare(others_), recent(labels_)};
  if (kind <= 5) return wire::Event{time_ += dice_.between(1, 5000), dice_.between(100, 103), declare(others_)};
  if (kind <= 7)
    return wire::Relationship{wire::RelationshipType::retention, declare(others_), recent(entities_), recent(entities_),
                              0};
  return wire::Relationship{wire::RelationshipType::label, declare(others_), recent(entities_), recent(labels_),
                            recent(labels_)};
}

wire::Guid TimelineSource::declare(std::vector<wire::Guid>& kind) {
  return kind.emplace_back(guids_ == Guids::counted ? ++last_guid_ : dice_.any());
}

wire::Guid TimelineSource::recent(const std::vector<wire::Guid>& kind) {
  return kind[kind.size() - 1 - (dice_.any() % std::min<std::size_t>(kind.size(), 100))];
}

}  // namespace pipespec::benchmarks
