#include "subject/buffer_model.h"

#include <fmt/format.h>

#include <random>

#include "subject/meters.h"
#include "subject/visible_copy.h"
#include "subject/witness.h"

namespace pipespec::subject {
namespace {

bool overlap(const pipespec_span& one, const pipespec_span& other) {
  return std::less()(one.data, other.data + other.size) && std::less()(other.data, one.data + one.size);
}

}  // namespace

void BufferModel::step(const generate::BufferStep& step) {
  using enum generate::BufferStep::Operation;
  if (step.operation == reserve && (open_.empty() || functions_.several_grants)) do_reserve(step.size);
  if (step.operation == commit && !open_.empty()) do_commit(step.grant % open_.size(), step.size);
  if (step.operation == read && !reading_) do_read();
  if (step.operation == release && reading_) do_release(functions_.partial_release ? step.size : 0);
}

bool BufferModel::write(std::size_t size) {
  if (!do_reserve(size)) return false;
  const std::size_t granted = open_.back().chunk.size;
  do_commit(open_.size() - 1, granted - std::min(granted, size));
  return true;
}

bool BufferModel::take() {
  if (!reading_ && !do_read()) return false;
  do_release(0);
  return true;
}

void BufferModel::drain() {
  while (!open_.empty()) do_commit(0, 0);
  while (take()) {
  }
}

std::size_t BufferModel::measure_room() {
  std::size_t room = 0;
  for (int packets = 0; packets < 100 && do_reserve(1 + (packet_size_ / 8)); ++packets) {
    room += open_.front().chunk.size;
    do_commit(0, 0);
  }
  drain();
  return room;
}

void BufferModel::require_room(std::size_t room_when_new) {
  drain();
  const std::string before = calls();
  if (const std::size_t room = measure_room(); 2 * room < room_when_new) {
    throw Mismatch{
        "buffer.room-returns",
        fmt::format("read empty, the buffer takes {} bytes, where a new one takes {}{}", room, room_when_new, before)};
  }
}

void BufferModel::log(const char* format, std::uint64_t first, std::uint64_t second, std::uint64_t third) {
  log_[calls_++ % log_.size()] = {format, {first, second, third}};
  Crossing::progress();
}

std::string BufferModel::calls() const {
  const std::uint64_t first = calls_ - std::min<std::uint64_t>(calls_, log_.size());
  std::string text = first == 0 ? "" : fmt::format("\nafter {} calls and {} bytes,", first, bytes_committed_);
  for (std::uint64_t index = first; index < calls_; ++index) {
    const auto& [format, numbers] = log_[index % log_.size()];
    text += index != first ? "; " : first == 0 ? "\ncalls: " : " the last calls: ";
    text += fmt::format(fmt::runtime(format), numbers[0], numbers[1], numbers[2]);
  }
  return text;
}

void BufferModel::fail(rules::RuleId rule, const std::string& what) const { throw Mismatch{rule, what + calls()}; }

bool BufferModel::do_reserve(std::size_t wanted) {
  Grant& grant = open_.emplace_back();
  const pipespec_span& span = grant.span;
  if (!functions_.reserve(buffer_, wanted, &grant.span)) {
    open_.pop_back();
    log("reserve {} is refused", wanted);
    if (read_empty_ && wanted <= packet_size_) fail("buffer.room-returns", "an empty buffer has no room");
    return false;
  }
  read_empty_ = false;
  log("reserve {} gives grant {} of {}", wanted, ++grants_, span.size);
  if (span.data == nullptr || span.size == 0) fail("buffer.grants-usable", "a grant is empty");
  if (span.size > SIZE_MAX / 2) fail("buffer.grants-usable", "a grant is larger than any memory");
  // A buffer that grants whatever is asked need not also pass gigabytes on.
  const Chunk chunk = grant.chunk = {grants_, std::min(span.size, (16 * packet_size_) + checked_), ++clock_};
  if (reading_ && overlap(span, readable_)) fail("buffer.grants-usable", "a grant overlaps what is being read");
  for (const Grant& other : open_) {
    if (&other != &grant && overlap(span, other.span))
      fail("buffer.grants-usable", fmt::format("grant {} overlaps grant {}", grants_, other.chunk.number));
  }
  std::uint8_t* const data = span.data;
  constexpr std::uint8_t zero = 0;
  copy_visibly(data + span.size - 1, &zero, 1);
  for (std::size_t at = 0, end = std::min(chunk.size, checked_); at < end; ++at) data[at] = chunk.byte(at);
  return true;
}

void BufferModel::do_commit(std::size_t index, std::size_t left_out) {
  const auto grant = std::next(open_.begin(), static_cast<std::ptrdiff_t>(index));
  Chunk chunk = grant->chunk;
  chunk.size -= std::min(left_out, chunk.size);
  chunk.committed_at = ++clock_;
  log("commit {} of grant {}", chunk.size, chunk.number);
  functions_.commit(buffer_, &grant->span, chunk.size);
  open_.erase(grant);
  bytes_committed_ += chunk.size;
  if (chunk.size != 0) unread_.push_back(chunk);
}

bool BufferModel::do_read() {
  reading_ = functions_.read(buffer_, &readable_);
  log(reading_ ? "read gives {}" : "read gives nothing", readable_.size);
  if (!reading_) {
    if (open_.empty() && !unread_.empty())
      fail("buffer.commits-readable", "there is nothing to read, though committed bytes are unread");
    read_empty_ = open_.empty();
    return false;
  }
  if (readable_.data == nullptr || readable_.size == 0) fail("buffer.bytes-kept", "a read succeeded with no bytes");
  match(readable_.size, false);
  return true;
}

// Checks the bytes again, since writers have been at work while they were held.
void BufferModel::do_release(std::size_t left_out) {
  const std::size_t used = readable_.size - std::min(left_out, readable_.size);
  match(used, true);
  log("release {}", used);
  functions_.release(buffer_, &readable_, used);
  reading_ = false;
}

// Whether the first `size` bytes of the open read are the next that are unread.
void BufferModel::match(std::size_t size, bool consume) {
  const std::uint8_t* const data = readable_.data;
  std::size_t index = 0;
  std::size_t done = released_;
  for (std::size_t at = 0; at < size;) {
    if (done == 0) bring_forward(index, data[at], at);
    const Chunk chunk = unread_[index];
    const std::size_t count = std::min(size - at, chunk.size - done);
    for (std::size_t place = done, end = std::min(done + count, checked_); place < end; ++place) {
      if (data[at + place - done] == chunk.byte(place)) continue;
      fail("buffer.bytes-kept", fmt::format("byte {} of a read should be byte {} of grant {}, but is not",
                                            at + place - done, place, chunk.number));
    }
    at += count;
    done = (done + count) % chunk.size;
    if (done == 0) ++index;
  }
  if (!consume) return;
  unread_.erase(unread_.begin(), unread_.begin() + static_cast<std::ptrdiff_t>(index));
  released_ = done;
}

// Moves the chunk with that name to `index`, if it may be read there.
void BufferModel::bring_forward(std::size_t index, std::uint8_t name, std::size_t at) {
  const auto next = unread_.begin() + static_cast<std::ptrdiff_t>(index);
  const auto chunk = std::ranges::find(next, unread_.end(), name, &Chunk::name);
  if (chunk == unread_.end())
    fail("buffer.bytes-kept", fmt::format("byte {} of a read is not the start of any unread commit", at));
  if (next->committed_at < chunk->reserved_at) {
    fail("buffer.bytes-kept", fmt::format("grant {} is read before grant {}, which was committed before it began",
                                          chunk->number, next->number));
  }
  std::rotate(next, chunk, chunk + 1);
}

Outcome check(const Subject& subject, const generate::BufferPlan& plan) try {
  const Crossing crossing;
  const Handle used = subject.create_buffer(plan.packet_size);
  const Handle unused = subject.create_buffer(plan.packet_size);
  if (!used || !unused) return not_judged();
  BufferModel model(subject.table().buffer, used.get(), plan.packet_size);
  BufferModel twin(subject.table().buffer, unused.get(), plan.packet_size);
  const std::size_t room_when_new = twin.measure_room();
  if (used != unused) twin.write(1);  // and it waits there, as two buffers share nothing
  for (const generate::BufferStep& step : plan.steps) model.step(step);
  model.require_room(room_when_new);
  twin.drain();
  return {};
} catch (const BufferModel::Mismatch& mismatch) {
  return mismatch.outcome();
}

Outcome check(const Subject& subject, const BufferLife& life) try {
  const Crossing crossing;
  const Handle buffer = subject.create_buffer(life.packet_size);
  if (!buffer) return not_judged();
  constexpr std::size_t checked = 16;  // enough to tell grants apart, and it lets gigabytes pass
  BufferModel model(subject.table().buffer, buffer.get(), life.packet_size, checked);
  const std::size_t room_when_new = model.measure_room();
  std::minstd_rand dice;
  const Duration end = cpu_time() + std::chrono::seconds(1);
  std::uint64_t timed_at = 0;  // the clock is dear, so it is read once for each mebibyte
  bool has_time = true;
  const auto goes_on = [&] {
    const std::uint64_t mebibytes = model.bytes_committed() >> 20;
    if (std::exchange(timed_at, mebibytes) != mebibytes) has_time = cpu_time() < end;
    return has_time && model.bytes_committed() < life.bytes;
  };
  const auto any_size = [&] { return 1 + (dice() % life.largest); };
  // With a read held open, and then partly released, so that a ring wraps even if it rewinds when it is empty.
  const auto fill_to_the_byte = [&] {
    using enum generate::BufferStep::Operation;
    model.step({read});
    model.write(any_size());
    model.step({release, any_size()});
    for (std::size_t size = life.largest, count = 0; size != 0 && count < 32; ++count)
      size /= model.write(size) ? 1 : 2;
    model.take();
  };
  while (goes_on()) {
    for (std::size_t count = 0; count < life.backlog && model.write(any_size());) ++count;
    // More is written than read, so it stays nearly full.
    for (int turn = 0; turn < 500 && goes_on(); ++turn) {
      if (turn % 8 == 4) fill_to_the_byte();
      if (turn % 8 != 0) model.take();
      // This ends, since a refusal by a buffer that was read empty is a mismatch.
      for (const std::size_t size = any_size(); !model.write(size);) model.take();
    }
    model.drain();
  }
  model.require_room(room_when_new);
  return check_memory_levels_off(1 << 12, calls_that_prove_a_leak, [&] {
    using enum generate::BufferStep::Operation;
    model.step({reserve, 8});
    model.step({commit, SIZE_MAX});
    model.write(8);
    model.drain();
  });
} catch (const BufferModel::Mismatch& mismatch) {
  return mismatch.outcome();
}

}  // namespace pipespec::subject
