// Writes fields into room that an encoder has already checked, once, for the whole packet.
#pragma once

#include <cassert>
#include <cstring>
#include <limits>

#include "base/bytes.h"
#include "wire/bulk.h"
#include "wire/error.h"
#include "wire/packet_type.h"

namespace pipespec::wire {

inline constexpr std::size_t header_size = 8;

constexpr std::uint64_t round_up_to_word(std::uint64_t size) { return (size + 3) & ~std::uint64_t{3}; }

// The bytes that a directory or timeline string takes: length word, characters, NUL and padding.
constexpr std::size_t string_size(std::string_view text) { return 4 + round_up_to_word(text.size() + 1); }

class Writer {
 public:
  Writer(MutableBytes room, ByteOrder order) : next_(room.data()), end_(room.data() + room.size()), order_(order) {}

  std::size_t room() const { return static_cast<std::size_t>(end_ - next_); }

  template <std::unsigned_integral T>
  void put(T value) {
    value = in_order(value, order_);
    std::memcpy(take(sizeof(T)), &value, sizeof(T));
  }
  void u32(std::uint64_t value) { put(static_cast<std::uint32_t>(value)); }
  void u64(std::uint64_t value) { put(value); }
  void halves(std::size_t high, std::size_t low) { u32((high << 16) | low); }

  void bytes(Bytes bytes) {
    if (!bytes.empty()) std::memcpy(take(bytes.size()), bytes.data(), bytes.size());
  }

  // `entries` is any sized range. `put_one` writes an entry, in `stride` bytes.
  template <class T, class Entries, std::invocable<T> PutOne>
  void list(const Entries& entries, std::size_t stride, PutOne put_one) {
    if constexpr (std::convertible_to<const Entries&, std::span<const T>>) {
      const std::span<const T> all = entries;
      assert(all.size() * stride <= room());
      const std::size_t done = all.size() >= least_in_bulk ? write_in_bulk(all, order_, {next_, room()}) : 0;
      take(done * stride);
      for (const T entry : all.subspan(done)) put_one(entry);
    } else {
      for (const T entry : entries) put_one(entry);
    }
  }

  void string(std::string_view text) {
    const std::size_t padded = round_up_to_word(text.size() + 1);
    u32(text.size() + 1);
    std::uint8_t* chars = take(padded);
    std::memset(chars + padded - 4, 0, 4);
    if (!text.empty()) std::memcpy(chars, text.data(), text.size());
  }

  void header(PacketType type, std::size_t body_size) {
    u32(word_of(type));
    u32(body_size);
  }

  // Hands the next `size` bytes to a writer of their own, for a table that is filled along with its records.
  Writer split(std::size_t size) { return {{take(size), size}, order_}; }

  // How far this writer is ahead of one that was split from it, or copied from it, earlier.
  std::size_t distance_from(const Writer& earlier) const { return static_cast<std::size_t>(next_ - earlier.next_); }

 private:
  std::uint8_t* take(std::size_t size) {
    assert(size <= room());
    std::uint8_t* taken = next_;
    next_ += size;
    return taken;
  }

  std::uint8_t* next_;
  std::uint8_t* end_;
  ByteOrder order_;
};

// In a flattened function, this compiles `write(order)` once for each byte order, so that no field tests the order.
template <std::invocable<ByteOrder> Write>
auto with_fixed_order(ByteOrder order, Write write) {
  return order == ByteOrder::little ? write(ByteOrder::little) : write(ByteOrder::big);
}

// Checks the room for a packet of `size` bytes, header included, writes the header and lets `write_body` fill the rest.
template <std::invocable<Writer&> WriteBody>
[[gnu::flatten]] Encoded write_packet(PacketType type, std::size_t size, ByteOrder order, MutableBytes out,
                                      WriteBody write_body) {
  if (size - header_size > std::numeric_limits<std::uint32_t>::max())
    return std::unexpected(EncodeError::beyond_format);
  if (size > out.size()) return std::unexpected(EncodeError::no_room);
  with_fixed_order(order, [&](ByteOrder fixed_order) {
    Writer writer(out.first(size), fixed_order);
    writer.header(type, size - header_size);
    write_body(writer);
    assert(writer.room() == 0);
  });
  return size;
}

// A packet of any type around a body that is already bytes. The host's bare commands have an empty one.
inline Encoded encode_raw(PacketType type, Bytes body, ByteOrder order, MutableBytes out) {
  return write_packet(type, header_size + body.size(), order, out, [&](Writer& writer) { writer.bytes(body); });
}

}  // namespace pipespec::wire
