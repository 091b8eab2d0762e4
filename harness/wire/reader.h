// Every bounds check on bytes from the wire is in Reader::bytes(). The rest of the codec only sees windows that
// passed it, and its offsets inside a window are checked at compile time.
#pragma once

#include <cassert>
#include <cstring>
#include <optional>
#include <utility>

#include "base/bytes.h"
#include "wire/bulk.h"

namespace pipespec::wire {

// `Size` bytes that are known to exist.
template <std::size_t Size>
class Record {
 public:
  Record(const std::uint8_t* data, ByteOrder order) : data_(data), order_(order) {}

  template <std::unsigned_integral T, std::size_t At>
  T get() const {
    static_assert(At + sizeof(T) <= Size);
    T value;
    std::memcpy(&value, data_ + At, sizeof(T));
    return in_order(value, order_);
  }
  template <std::size_t At>
  std::uint32_t u32() const {
    return get<std::uint32_t, At>();
  }
  template <std::size_t At>
  std::uint64_t u64() const {
    return get<std::uint64_t, At>();
  }
  // The halves of a word that packs two.
  template <std::size_t At>
  std::uint16_t high() const {
    return static_cast<std::uint16_t>(u32<At>() >> 16);
  }
  template <std::size_t At>
  std::uint16_t low() const {
    return static_cast<std::uint16_t>(u32<At>());
  }

 private:
  const std::uint8_t* data_;
  ByteOrder order_;
};

// How a list entry lies on the wire: its `size`, and `read(Record<size>)`.
template <class T>
struct Packing;

template <std::unsigned_integral T>
struct Packing<T> {
  static constexpr std::size_t size = sizeof(T);
  static T read(Record<size> record) { return record.template get<T, 0>(); }
};

// A borrowed list of packed entries, decoded as they are read.
template <class T>
class List {
 public:
  static constexpr std::size_t stride = Packing<T>::size;

  class Iterator {
   public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    Iterator() = default;
    Iterator(const std::uint8_t* at, ByteOrder order) : at_(at), order_(order) {}
    T operator*() const { return Packing<T>::read({at_, order_}); }
    Iterator& operator++() {
      at_ += stride;
      return *this;
    }
    Iterator operator++(int) { return {std::exchange(at_, at_ + stride), order_}; }
    bool operator==(const Iterator& other) const { return at_ == other.at_; }

   private:
    const std::uint8_t* at_ = nullptr;
    ByteOrder order_ = native_order;
  };

  List() = default;
  // Field by field: GCC would copy a new list in wider pieces than it stored, and such a load stalls the processor.
  List(const List& other) : bytes_(other.bytes_.data(), other.bytes_.size()), order_(other.order_) {}
  List& operator=(const List&) = default;
  List(Bytes bytes, ByteOrder order) : bytes_(bytes), order_(order) { assert(bytes.size() % stride == 0); }

  std::size_t size() const { return bytes_.size() / stride; }
  bool empty() const { return bytes_.empty(); }
  Iterator begin() const { return {bytes_.data(), order_}; }
  Iterator end() const { return {bytes_.data() + bytes_.size(), order_}; }
  T operator[](std::size_t index) const {
    assert(index < size());
    return *Iterator(bytes_.data() + (index * stride), order_);
  }
  // Decodes every entry. For a long list this is several times as fast as iterating.
  void copy_to(std::span<T> entries) const {
    assert(entries.size() == size());
    std::size_t index = 0;
    if constexpr (requires { read_in_bulk(bytes_, order_, entries); }) {
      if (entries.size() >= least_in_bulk) index = read_in_bulk(bytes_, order_, entries);
    }
    for (; index < entries.size(); ++index) entries[index] = (*this)[index];
  }
  std::vector<T> to_vector() const {
    std::vector<T> entries(size());
    copy_to(entries);
    return entries;
  }

 private:
  Bytes bytes_;
  ByteOrder order_ = native_order;
};

// Positions are 64 bits wide, so adding a few 32-bit offsets from the wire cannot wrap. The checks are always
// inlined: GCC passes their results through memory otherwise, which costs more than they do.
class Reader {
 public:
  Reader(Bytes body, ByteOrder order) : body_(body), order_(order) {}

  std::size_t size() const { return body_.size(); }
  ByteOrder order() const { return order_; }

  [[gnu::always_inline]] std::optional<Bytes> bytes(std::uint64_t at, std::uint64_t count) const {
    if (at + count > body_.size()) [[unlikely]]
      return std::nullopt;
    return Bytes(body_.data() + at, count);
  }

  // From `at` to the end.
  [[gnu::always_inline]] std::optional<Bytes> rest(std::uint64_t at) const {
    return bytes(at, at < size() ? size() - at : 0);
  }

  template <std::size_t Size>
  [[gnu::always_inline]] std::optional<Record<Size>> record(std::uint64_t at) const {
    const auto window = bytes(at, Size);
    if (!window) return std::nullopt;
    return Record<Size>(window->data(), order_);
  }

  template <class T>
  [[gnu::always_inline]] std::optional<List<T>> list(std::uint64_t at, std::uint32_t count) const {
    const auto window = bytes(at, std::uint64_t{count} * List<T>::stride);
    if (!window) return std::nullopt;
    return List<T>(*window, order_);
  }

  // From `at` to the end, which must be a whole number of entries.
  template <class T>
  [[gnu::always_inline]] std::optional<List<T>> list_to_end(std::uint64_t at) const {
    const auto window = rest(at);
    if (!window || window->size() % List<T>::stride != 0) return std::nullopt;
    return List<T>(*window, order_);
  }

 private:
  Bytes body_;
  ByteOrder order_;
};

}  // namespace pipespec::wire
