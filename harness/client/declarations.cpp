#include "client/declarations.h"

#include <algorithm>
#include <tuple>

#include "wire/framer.h"
#include "wire/timeline_schema.h"

namespace pipespec::client {
namespace {

// A sweep reads everything, so it waits until there is twice as much as the last one left, and this much more.
constexpr std::size_t least_to_sweep = 16 << 10;

template <class Message, class Predicate>
bool refers_only_to(const Message& message, const Predicate& lives) {
  if constexpr (std::same_as<Message, wire::Relationship>)
    return lives(message.head) && lives(message.tail) && (message.attribute == 0 || lives(message.attribute));
  if constexpr (std::same_as<Message, wire::EventClass>) return lives(message.name.value_or(0));
  return true;
}

}  // namespace

std::uint64_t Declarations::end(wire::Guid guid) {
  ended_.push_back(guid);
  const std::size_t in_use = packets_.size() + std::span(ended_).size_bytes();
  return in_use > (2 * size_after_sweep_) + least_to_sweep ? sweep() : 0;
}

void Declarations::rewind() {
  if (!ended_.empty()) sweep();
  taken_ = 0;
}

std::uint64_t Declarations::sweep() {
  std::ranges::sort(ended_);
  std::vector<wire::Guid> living;  // sorted; GUIDs come nearly in order, so each goes in at about the end
  const auto lives = [&](wire::Guid guid) { return std::ranges::binary_search(living, guid); };
  ByteVector kept;
  std::size_t kept_and_taken = 0;
  std::uint64_t never_taken = 0;

  const wire::TimelineSchema schema;
  wire::Framer framer(order_);
  framer.feed(packets_);
  while (framer.next() == wire::Framer::Status::done) {
    const wire::Frame& frame = framer.frame();
    const bool taken = frame.header.offset < taken_;
    std::ignore = schema.visit(frame.body(), order_, [&](const auto& message, std::uint32_t) {
      if constexpr (requires { message.guid; }) {
        if (std::ranges::binary_search(ended_, message.guid) || !refers_only_to(message, lives)) {
          never_taken += taken ? 0 : 1;
          return;
        }
        living.insert(std::ranges::upper_bound(living, message.guid), message.guid);
      }
      append(kept, frame.bytes);
    });
    if (taken) kept_and_taken = kept.size();
  }
  packets_ = std::move(kept);
  taken_ = kept_and_taken;
  size_after_sweep_ = packets_.size();
  ended_.clear();
  return never_taken;
}

}  // namespace pipespec::client
