// Loads a subject, and calls it with our own types. Benchmarks call the functions of table() directly.
#pragma once

#include <memory>

#include "subject/dirty_memory.h"
#include "subject/guarded.h"
#include "subject/values.h"

namespace pipespec::subject {

// A packet for a decoder. It need not be well formed.
struct Input {
  wire::PacketType type{};
  ByteOrder order = native_order;
  ByteVector body;
  wire::ThreadIdSize thread_id_size = wire::ThreadIdSize::eight;
  Guard guard = Guard::after;

  // Borrows the body.
  pipespec_input to_c() const {
    return {wire::word_of(type), subject::to_c(order), std::to_underlying(thread_id_size), body.data(), body.size()};
  }
  // With the body in this thread's input window.
  pipespec_input to_guarded_c() const;
};

// As our encoder writes `packet`.
Input input_for(const wire::Packet& packet, ByteOrder order);

struct DecodeResult {
  pipespec_status status = PIPESPEC_BEYOND_LIMITS;
  std::optional<wire::Packet> value;  // what it delivered, less its unread fields
  std::optional<Uncopied> uncopied;   // or why we have no copy of that
};

struct EncodeResult {
  pipespec_status status = PIPESPEC_BEYOND_LIMITS;
  std::size_t written = 0;  // as it claims
  ByteVector bytes;         // that many, or as many as there was room for

  bool wrote() const { return status == PIPESPEC_OK || status == PIPESPEC_OWN_VALUE; }
};

// One of a subject's buffers or prepared values.
using Handle = std::unique_ptr<void, void (*)(void*)>;

// An operation that the subject lacks gives PIPESPEC_BEYOND_LIMITS, or a null handle.
class Subject {
 public:
  // Both throw std::runtime_error with a message for the user. A library stays loaded.
  static Subject load(const std::string& path);
  explicit Subject(const pipespec_subject* table);

  const pipespec_subject& table() const { return *table_; }
  std::string_view name() const { return table_->name != nullptr ? table_->name : "unnamed subject"; }
  const pipespec_codec& codec(wire::PacketType type) const;
  bool has_buffer() const { return table_->buffer.create != nullptr; }
  bool has_framer() const { return table_->framer.create != nullptr; }
  // Null if it has none for this type.
  auto prepared_encoder(wire::PacketType type) const {
    const auto kind = kind_of(type);
    return kind ? table_->encode_prepared[*kind] : nullptr;
  }
  const UnreadFields& unread_fields() const { return unread_; }
  // Such as `PIPESPEC_REFUSED ("name too long")`, for the status of the last call.
  std::string describe(pipespec_status status) const;

  // Inputs are read-only, and they and the output lie against guard pages.
  DecodeResult decode(const Input& input) const;
  pipespec_status decode_without_sink(const Input& input) const;
  EncodeResult encode(const wire::Packet& packet, ByteOrder order, std::size_t room, Dirt dirt = {}) const;
  EncodeResult encode_prepared(const wire::Packet& packet, ByteOrder order, std::size_t room, Dirt dirt = {}) const;
  // Encodes through prepare(), send() and a new buffer for packets of `packet_size`, and reads that empty.
  EncodeResult send(const wire::Packet& packet, ByteOrder order, std::size_t packet_size, Dirt dirt = {}) const;
  // Stops after `most` bytes, or a little more, in case the buffer never runs empty.
  ByteVector read_empty(void* buffer, std::size_t most) const;

  Handle create_buffer(std::size_t packet_size) const;
  std::expected<Handle, pipespec_status> prepare(const wire::Packet& packet, ByteOrder order) const;

 private:
  const pipespec_subject* table_;
  std::shared_ptr<const pipespec_subject> extended_;  // a table of version 1, with nulls for what came since
  UnreadFields unread_;
};

}  // namespace pipespec::subject
