#include "host/outbox.h"

#include <algorithm>

namespace pipespec::host {
namespace {

constexpr Duration hurried_drain = std::chrono::milliseconds(20);

void append_number(ByteVector& bytes, script::step::Number number, ByteOrder order) {
  const auto all = std::bit_cast<std::array<std::uint8_t, 8>>(in_order(number.value, order));
  append(bytes, order == ByteOrder::little ? Bytes(all).first(number.size) : Bytes(all).last(number.size));
}

}  // namespace

std::expected<ByteVector, Refusal> body_of(const script::step::Send& send, const rules::Status& status,
                                           ByteOrder order) {
  const std::size_t max_length = std::min<std::size_t>(status.metadata ? status.metadata->max_data_length : 0, 1 << 20);
  ByteVector body;
  std::optional<Refusal> refusal;
  const auto add_uids = [&](const std::vector<script::UidPick>& picks) {
    static const rules::CounterIndex no_counters;
    const std::size_t longest = std::min<std::size_t>(status.longest_command(), 1 << 20);
    const std::size_t room = (longest - std::min(longest, body.size())) / 2;
    const auto uids = resolve(picks, status.counters ? *status.counters : no_counters, std::max<std::size_t>(room, 1));
    if (!uids)
      refusal = status.counters ? Refusal{uids.error(), true}
                                : Refusal{"there is no readable directory to pick counters from"};
    for (const std::uint16_t uid : uids.value_or(std::vector<std::uint16_t>())) append_number(body, {uid, 2}, order);
  };
  for (const script::step::Datum& datum : send.data) {
    std::visit(Overloaded{[&](const ByteVector& bytes) { append(body, bytes); },
                          [&](script::step::Number number) { append_number(body, number, order); },
                          [&](script::step::Fill fill) { body.insert(body.end(), fill.count, fill.byte); },
                          [&](script::step::ZerosToMax) { body.resize(std::max(body.size(), max_length)); }, add_uids},
               datum);
    if (refusal) return std::unexpected(*refusal);
    if (body.size() > script::max_write_size) break;
  }
  return body;
}

std::expected<ByteVector, Refusal> bytes_of(const script::step::Send& send, const rules::Status& status) {
  const ByteOrder order = status.order.value_or(native_order);
  auto body = body_of(send, status, order);
  if (!body || !send.type) return body;
  ByteVector bytes;
  append_number(bytes, {word_of(*send.type), 4}, order);
  append_number(bytes, {body->size(), 4}, order);
  append(bytes, *body);
  return bytes;
}

std::optional<Refusal> Outbox::add(const script::step::Send& send, const rules::Status& status) {
  const auto bytes = bytes_of(send, status);
  if (!bytes) return bytes.error();
  const std::size_t start = bytes_.size();
  if (start + bytes->size() > script::max_write_size)
    return Refusal{"one write would be larger than the limit of 65 MiB"};
  append(bytes_, *bytes);
  if (allow_huge_) return std::nullopt;

  // Arm NN allocates and fills whatever length it reads, and raw bytes can make one by accident.
  if (!announced_) announced_.emplace(status.order.value_or(native_order));
  announced_->feed(Bytes(bytes_).subspan(start));
  wire::Framer::Status framed{};
  while ((framed = announced_->next()) == wire::Framer::Status::done) {
  }
  if (framed == wire::Framer::Status::need_more) return std::nullopt;
  return Refusal{"this would announce a body past the limit of 64 MiB; `allow-huge` lifts the limit"};
}

Outbox::Progress Outbox::flush(conversation::Link& link, const std::function<void(Bytes)>& on_written) {
  while (sent_ < bytes_.size()) {
    if (pausing(link)) return Progress::pausing;
    const std::size_t end = piece_end();
    const Bytes piece = Bytes(bytes_).subspan(sent_, end - sent_);
    const auto taken = link.write(piece);
    if (!taken) return Progress::closed;
    if (*taken == 0) return Progress::blocked;
    on_written(piece.first(*taken));
    sent_ += *taken;
    if (sent_ == end && end < bytes_.size())
      drain_until_ = link.now() + (!client_drains_ ? Duration{} : hurried() ? hurried_drain : settings_.patience() / 2);
  }
  clear();
  return Progress::done;
}

// A client sees a cut only if it has read the first piece, and has had time to act on it, before the next arrives.
bool Outbox::pausing(const conversation::Link& link) {
  using namespace std::chrono_literals;
  const Time now = link.now();
  if (drain_until_ != never) {
    client_drains_ = client_drains_ && (link.drained() || now < drain_until_);
    const bool draining = client_drains_ && !link.drained();
    if (!draining) drain_until_ = never;
    pause_until_ = now + (hurried() ? 1ms : draining ? 2ms : settings_.scaled(50ms));
  }
  if (now >= pause_until_) pause_until_ = never;
  return pause_until_ != never;
}

std::size_t Outbox::piece_end() const {
  const auto offset = std::ranges::upper_bound(cut_.offsets, sent_);
  const std::uint64_t cut = cut_.every != 0                ? (sent_ / cut_.every + 1) * cut_.every
                            : offset != cut_.offsets.end() ? *offset
                                                           : bytes_.size();
  return std::min<std::size_t>(cut, bytes_.size());
}

void Outbox::clear() {
  bytes_.clear();
  sent_ = 0;
  cut_ = {};
  drain_until_ = pause_until_ = never;
}

}  // namespace pipespec::host
