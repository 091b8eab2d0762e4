// Gathers text into blocks. A dump is millions of short pieces, so a piece costs a copy and no format string.
#pragma once

#include <fmt/compile.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <utility>

#include "base/bytes.h"

namespace pipespec::print {

// A number written as 0x1f.
struct Hex {
  std::uint64_t value;
};

class Output {
 public:
  using Sink = std::function<void(std::string_view)>;

  explicit Output(Sink sink) : sink_(std::move(sink)) {}
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  // Takes text, unsigned numbers and Hex.
  template <class... Pieces>
  void put(const Pieces&... pieces) {
    (add(pieces), ...);
  }

  // The destructor does not do this, since a sink may throw.
  void flush() {
    const std::string_view text(block_.data(), std::exchange(next_, block_.data()));
    if (!text.empty()) sink_(text);
  }

 private:
  std::size_t room() const { return static_cast<std::size_t>(end_ - next_); }

  [[gnu::always_inline]] void add(std::string_view text) {
    if (text.size() > room()) [[unlikely]]
      return add_after_flush(text);
    next_ = std::copy(text.begin(), text.end(), next_);
  }
  [[gnu::noinline]] void add_after_flush(std::string_view text) {
    flush();
    if (text.size() > room()) return sink_(text);
    next_ = std::copy(text.begin(), text.end(), next_);
  }
  void add(std::uint64_t number) {
    if (room() < 20) flush();
    next_ = fmt::format_to(next_, FMT_COMPILE("{}"), number);
  }
  void add(Hex number) {
    add("0x");
    if (room() < 16) flush();
    next_ = std::to_chars(next_, end_, number.value, 16).ptr;
  }

  Sink sink_;
  std::vector<char> block_ = std::vector<char>(std::size_t{1} << 16);
  char* next_ = block_.data();
  char* end_ = next_ + block_.size();
};

}  // namespace pipespec::print
