// Mutates an input by its structure. For packets that means lengths, offsets and tables, which it mostly keeps true.
#pragma once

#include <functional>

#include "generate/choices.h"
#include "target.h"
#include "wire/packet.h"

namespace pipespec::fuzz {

// LLVMFuzzerMutate, which brings the dictionary and the values that the target was seen to compare.
using ByteMutator = std::function<std::size_t(std::uint8_t* data, std::size_t size, std::size_t max_size)>;

struct Mutation {
  generate::Choices& choices;
  const ByteMutator& bytes;

  // `Buffer` is a string or a ByteVector. It may grow a little.
  template <class Buffer>
  void of_bytes(Buffer& buffer) const {
    const std::size_t size = buffer.size();
    buffer.resize(size + 1 + choices.size(15, 300));
    buffer.resize(bytes(reinterpret_cast<std::uint8_t*>(buffer.data()), size, buffer.size()));
  }

  // Drops, copies or moves an element of a list that is not empty.
  template <class Element>
  void of_list(std::vector<Element>& list) const {
    const auto any = [&](std::size_t last) { return list.begin() + static_cast<std::ptrdiff_t>(choices.up_to(last)); };
    const auto from = any(list.size() - 1);
    Element element = *from;
    const std::uint64_t how = choices.up_to(2);
    if (how != 0) list.erase(from);
    if (how != 1) list.insert(any(list.size()), std::move(element));
  }
};

// Changes one field or one list.
void mutate_value(wire::Packet& value, const Mutation& mutation);

// The result has at most `max_size` bytes, which may be fewer than the input has.
ByteVector mutate(const Target& target, Bytes input, std::size_t max_size, std::uint64_t seed,
                  const ByteMutator& bytes);

}  // namespace pipespec::fuzz
