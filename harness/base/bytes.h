// The vocabulary that every layer shares: bytes, byte order and time.
#pragma once

#include <bit>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace pipespec {

using Bytes = std::span<const std::uint8_t>;
using MutableBytes = std::span<std::uint8_t>;
using ByteVector = std::vector<std::uint8_t>;

using Duration = std::chrono::nanoseconds;
// Nanoseconds of CLOCK_MONOTONIC_RAW, the protocol's clock. In-memory runs make up their own.
using Time = std::chrono::nanoseconds;
inline constexpr Time never = Time::max();

constexpr double in_seconds(Duration time) { return std::chrono::duration<double>(time).count(); }
constexpr Duration of_seconds(double seconds) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds));
}

enum class ByteOrder : std::uint8_t { little, big };
inline constexpr ByteOrder native_order =
    std::endian::native == std::endian::little ? ByteOrder::little : ByteOrder::big;

// Converts between this machine's order and `order`, in either direction.
template <std::unsigned_integral T>
constexpr T in_order(T value, ByteOrder order) {
  // As a branch, which the compiler merges for neighbouring fields, and not a swap and a select for each.
  if (order == native_order) [[likely]]
    return value;
  return std::byteswap(value);
}

inline std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }
inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline void append(ByteVector& to, Bytes bytes) { to.insert(to.end(), bytes.begin(), bytes.end()); }

// Joins lambdas into one visitor.
template <class... Lambdas>
struct Overloaded : Lambdas... {
  using Lambdas::operator()...;
};

}  // namespace pipespec
