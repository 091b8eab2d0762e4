// Why bytes could not be decoded, or a value not encoded. Neither error allocates.
#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <string_view>

namespace pipespec::wire {

enum class Problem : std::uint8_t {
  too_short,             // the body ends inside its fixed fields; value: the body's length
  ragged,                // the body is not a whole number of entries; value: the body's length
  bad_magic,             // value: the magic
  offset_out_of_bounds,  // value: the offset
  length_out_of_bounds,  // a string runs past the body; value: the offset that led to it; detail: its length
  table_out_of_bounds,   // value: the offset; detail: the count
  too_many_counters,     // more counter records than there are uids
  too_much_text,         // past max_directory_text
  bad_size,              // a pointer or thread id size that no host reads; value: the size
  undeclared_message,    // value: the message id
  unknown_argument,      // a declared argument type whose size is not known; value: the letter
};

struct DecodeError {
  Problem problem;
  std::uint32_t at;        // the field at fault, in bytes from the start of the body
  std::string_view field;  // its name, such as "name"
  std::uint64_t value = 0;
  std::uint32_t detail = 0;
  std::uint32_t index = 0;    // which record of its kind
  std::string_view record{};  // the kind of record that holds the field, such as "device"; may be empty
};

template <class T>
using Decoded = std::expected<T, DecodeError>;

enum class EncodeError : std::uint8_t {
  no_room,        // the span is too small
  beyond_format,  // a count or a length does not fit its field
};

// The number of bytes written, header included. On an error nothing was written.
using Encoded = std::expected<std::size_t, EncodeError>;

// One line for a person, such as "device 0's name offset 2 leads to a length of 131074, which runs past the packet".
std::string describe(const DecodeError& error);

}  // namespace pipespec::wire
