// What the benchmarks work on: legal packets whose names, lengths and values vary, the same on every run.
#pragma once

#include "wire/packet.h"

namespace pipespec::benchmarks {

// The same numbers with any standard library, which its distributions do not promise.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}
  std::uint64_t any();
  std::uint32_t between(std::uint32_t least, std::uint32_t most) {
    return least + static_cast<std::uint32_t>(any() % (most - least + 1));
  }
  std::string text(std::uint32_t shortest, std::uint32_t longest);

 private:
  std::uint64_t state_;
};

inline constexpr std::uint32_t period_microseconds = 10'000;

// Each makes a packet with `count` of its entries: table rows, counters, uids, samples, declarations or messages.
wire::Packet make_metadata(std::size_t count, Dice& dice);
// About 124 bytes a counter. It has no devices, which Arm NN's parser cannot read.
wire::Packet make_directory(std::size_t count, Dice& dice);
wire::Packet make_periodic_selection(std::size_t count, Dice& dice);
wire::Packet make_job_selection(std::size_t count, Dice& dice);
wire::Packet make_periodic_capture(std::size_t count, Dice& dice);
wire::Packet make_job_capture(std::size_t count, Dice& dice);
wire::Packet make_timeline_directory(std::size_t count, Dice& dice);
wire::Packet make_timeline(std::size_t count, Dice& dice);

// Messages of all five kinds, in random order. Each refers only to GUIDs that an earlier one declared.
class TimelineSource {
 public:
  enum class Guids : std::uint8_t { counted, random };

  TimelineSource(Dice& dice, Guids guids) : dice_(dice), guids_(guids) {}
  wire::TimelineMessages next(std::size_t count);

 private:
  wire::Message message();
  wire::Guid declare(std::vector<wire::Guid>& kind);
  wire::Guid recent(const std::vector<wire::Guid>& kind);

  Dice& dice_;
  Guids guids_;
  wire::Guid last_guid_ = 0;
  std::uint64_t time_ = 1'000'000;
  std::vector<wire::Guid> labels_;
  std::vector<wire::Guid> entities_;
  std::vector<wire::Guid> others_;
};

}  // namespace pipespec::benchmarks
