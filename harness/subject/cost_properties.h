// What must hold of a subject over many calls, or as its input grows.
#pragma once

#include <functional>

#include "subject/buffer_model.h"
#include "subject/codec_properties.h"
#include "subject/framer_properties.h"

namespace pipespec::subject {

enum class Operation : std::uint8_t { decoder, encoder, sender, buffer, framer };

// An input, here only for what it costs. Other properties judge the answer.
using Exercise = std::variant<Decoding, Damaged, Encoding, Cramped, Crowded, Framing, generate::BufferPlan>;

// Making the same call again and again does not make the heap grow without end.
struct Repeated {
  Exercise exercise;
};
Outcome check(const Subject& subject, const Repeated& trial);

// A small body costs little time and memory, whatever counts it claims.
struct Boastful {
  Input input;
};
Outcome check(const Subject& subject, const Boastful& trial);

// As n doubles, time and memory grow no faster than the input.
struct Growth {
  static constexpr std::size_t least = 16;

  std::string what;  // such as "n devices that share one name"
  std::size_t most;
  Duration time_budget;  // below which any growth is let be
  std::function<Exercise(std::size_t n, ByteOrder order)> make;
};
Outcome check(const Subject& subject, const Growth& trial);

// More calls than 16 bits can count, each with another value: all are answered rightly, and memory levels off.
struct CodecLife {
  wire::PacketType type;
  Operation operation;
};
Outcome check(const Subject& subject, const CodecLife& life);

}  // namespace pipespec::subject
