// Cuts one direction of a stream into packets, however its bytes arrive.
#pragma once

#include <optional>

#include "base/bytes.h"
#include "wire/packet_type.h"
#include "wire/writer.h"

namespace pipespec::wire {

// The longest body that pipespec reads, or announces.
inline constexpr std::uint32_t max_body_size = 64 << 20;

struct Header {
  PacketType type{};
  std::uint32_t length = 0;
  std::uint64_t offset = 0;  // of the type word, in the stream
};

struct Frame {
  Header header;
  ByteOrder order = native_order;
  Bytes bytes;  // the header's eight, then the body

  Bytes body() const { return bytes.subspan(header_size); }
};

// The byte order of a stream that starts with `start`: from the magic, or from the type word if that is not the
// metadata's. Empty while there are too few bytes to tell.
std::optional<ByteOrder> detect_order(Bytes start);

// Packets that arrive whole are borrowed from the fed bytes. Only one that is cut is copied, as its bytes arrive.
class Framer {
 public:
  enum class Status : std::uint8_t {
    done,       // frame() is a packet
    need_more,  // everything fed is used up
    too_long,   // header() announces more than the limit; the stream cannot be read further
  };

  // Without an order, it learns one from the start of the stream.
  explicit Framer(std::optional<ByteOrder> order = std::nullopt, std::uint32_t limit = max_body_size)
      : order_(order), limit_(limit) {}

  // `bytes` must stay valid until next() has returned something other than done.
  void feed(Bytes bytes) { input_ = bytes; }
  Status next();

  // After done. Valid until next() is called again.
  const Frame& frame() const { return frame_; }
  // After need_more or too_long: the unfinished packet's header, once that much has come.
  std::optional<Header> header() const;
  // After need_more or too_long: the unfinished packet's bytes so far.
  Bytes partial() const { return partial_; }
  // Where the next or the unfinished packet starts in the stream.
  std::uint64_t offset() const { return offset_; }
  std::optional<ByteOrder> order() const { return order_; }

 private:
  Status deliver(const Header& header, Bytes bytes);
  bool gather(std::size_t size);

  std::optional<ByteOrder> order_;
  std::uint32_t limit_;
  Bytes input_;
  ByteVector partial_;
  std::size_t delivered_ = 0;  // the bytes of partial_ that frame_ borrows
  std::uint64_t offset_ = 0;
  Frame frame_;
};

}  // namespace pipespec::wire
