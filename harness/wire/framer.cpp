#include "wire/framer.h"

#include <algorithm>

#include "wire/metadata.h"
#include "wire/reader.h"

namespace pipespec::wire {
namespace {

std::optional<Header> read_header(Bytes bytes, ByteOrder order, std::uint64_t offset) {
  const auto words = Reader(bytes, order).record<header_size>(0);
  if (!words) return std::nullopt;
  return Header{PacketType{words->u32<0>()}, words->u32<4>(), offset};
}

}  // namespace

std::optional<ByteOrder> detect_order(Bytes start) {
  const auto little = read_header(start, ByteOrder::little, 0);
  const auto big = read_header(start, ByteOrder::big, 0);
  if (!little || !big) return std::nullopt;
  if (little->type != PacketType::metadata) return is_well_formed(big->type) ? ByteOrder::big : ByteOrder::little;

  const ByteOrder by_length = big->length < little->length ? ByteOrder::big : ByteOrder::little;
  if (std::min(little->length, big->length) < 4) return by_length;  // no magic will come
  const auto first_word = Reader(start, ByteOrder::little).record<4>(header_size);
  if (!first_word) return std::nullopt;
  if (first_word->u32<0>() == magic) return ByteOrder::little;
  if (first_word->u32<0>() == std::byteswap(magic)) return ByteOrder::big;
  return by_length;
}

Framer::Status Framer::next() {
  if (delivered_ != 0) {
    partial_.clear();
    delivered_ = 0;
  }
  if (partial_.empty() && order_) [[likely]] {
    const auto whole = read_header(input_, *order_, offset_);
    if (whole && whole->length <= limit_) {
      if (const auto bytes = Reader(input_, *order_).bytes(0, header_size + whole->length)) {
        input_ = input_.subspan(bytes->size());
        return deliver(*whole, *bytes);
      }
    }
  }

  if (!gather(header_size)) return Status::need_more;
  if (!order_) order_ = detect_order(partial_);
  if (!order_ && gather(header_size + sizeof(magic))) order_ = detect_order(partial_);
  const auto cut = header();
  if (!cut) return Status::need_more;
  if (cut->length > limit_) return Status::too_long;
  if (!gather(header_size + cut->length)) return Status::need_more;
  delivered_ = partial_.size();
  return deliver(*cut, partial_);
}

std::optional<Header> Framer::header() const { return order_ ? read_header(partial_, *order_, offset_) : std::nullopt; }

Framer::Status Framer::deliver(const Header& header, Bytes bytes) {
  frame_ = {header, *order_, bytes};
  offset_ += bytes.size();
  return Status::done;
}

// Moves input to partial_ until that holds `size` bytes. False if the input runs out first.
bool Framer::gather(std::size_t size) {
  const std::size_t count = std::min(size - std::min(size, partial_.size()), input_.size());
  append(partial_, input_.first(count));
  input_ = input_.subspan(count);
  return partial_.size() >= size;
}

}  // namespace pipespec::wire
