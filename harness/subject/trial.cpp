#include "subject/trial.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "subject/compare.h"

namespace pipespec::subject {
namespace {

std::string_view name_of(ByteOrder order) { return order == ByteOrder::big ? "big-endian" : "little-endian"; }

std::string describe_body(const Input& input) {
  return fmt::format("body ({} bytes, {}): {}", input.body.size(), name_of(input.order), hex(input.body));
}

std::string describe_edge(const std::optional<Edge>& edge) {
  return edge ? fmt::format("{} {}; ", edge->dimension, edge->value) : "";
}

std::string describe_framing(const Framing& framing) {
  const auto pieces = std::span(framing.pieces).first(std::min<std::size_t>(framing.pieces.size(), 16));
  return fmt::format("stream ({} bytes, {}, max length {}, in pieces of {}{}the rest): {}", framing.stream.size(),
                     name_of(framing.order), framing.max_length, fmt::join(pieces, ", "), pieces.empty() ? "" : " and ",
                     hex(framing.stream));
}

std::string describe_plan(const generate::BufferPlan& plan) {
  std::string text = fmt::format("input: a buffer for packets of {} bytes", plan.packet_size);
  for (const generate::BufferStep& step : plan.steps) {
    using enum generate::BufferStep::Operation;
    if (step.operation == reserve) {
      text += fmt::format("; reserve {}", step.size);
    } else {
      text += step.operation == commit ? "; commit" : step.operation == read ? "; read" : "; release";
      if (step.size != 0) text += fmt::format(" all but {}", step.size);
    }
  }
  return text;
}

Trial as_trial(const Exercise& exercise) {
  return std::visit([](const auto& one) { return Trial(one); }, exercise);
}

}  // namespace

Outcome check(const Subject& subject, const Trial& trial) {
  return std::visit([&](const auto& one) { return check(subject, one); }, trial);
}

std::string_view claim_of(const Trial& trial) {
  return std::visit(
      Overloaded{[](const Decoding&) { return "Each packet decodes to its value"; },
                 [](const Damaged&) { return "A damaged packet gives an error or a value"; },
                 [](const Encoding&) { return "What it writes breaks no rule and holds the value"; },
                 [](const Cramped&) { return "With too little room it says so, and writes nothing past it"; },
                 [](const generate::BufferPlan&) { return "The buffer matches the model"; },
                 [](const EveryByte&) { return "No byte of the output is left as memory had it"; },
                 [](const Crowded&) { return "A full buffer is left with no open grant and no part of a packet"; },
                 [](const Framing&) { return "Each packet within the limit comes out whole, however it is cut"; },
                 [](const Repeated&) { return "Repeated calls do not make the heap grow"; },
                 [](const Boastful&) { return "A small packet with huge counts costs little"; },
                 [](const Growth&) { return "Time and memory grow no faster than the input"; },
                 [](const TooMany&) { return "A list that is too long for its count is refused"; },
                 [](const BufferThreads&) { return "Several writers and a reader lose and spoil nothing"; },
                 [](const auto&) { return "It still works when counters have wrapped, and its memory levels off"; }},
      trial);
}

std::string describe(const Trial& trial) {
  return std::visit(
      Overloaded{
          [](const Decoding& t) {
            return fmt::format("input: {}{}\n{}", describe_edge(t.edge), summary(t.value), describe_body(t.input));
          },
          [](const Encoding& t) {
            return fmt::format("input ({}): {}{}", name_of(t.order), describe_edge(t.edge), summary(t.value));
          },
          [](const Cramped& t) {
            return fmt::format("input ({}, room {} short): {}", name_of(t.order), t.shortfall, summary(t.value));
          },
          [](const Crowded& t) {
            return fmt::format("input ({}, {} bytes, again and again into a buffer for packets of {}): {}",
                               name_of(t.order), encoded_size(t.value), t.packet_size, summary(t.value));
          },
          [](const Damaged& t) { return "damaged " + describe_body(t.input); },
          [](const Framing& t) { return describe_framing(t); },
          [](const generate::BufferPlan& plan) { return describe_plan(plan); },
          [](const TooMany& t) { return fmt::format("input ({}): a list of 65536 entries", name_of(t.order)); },
          [](const Growth& t) { return "input: " + t.what; },
          [](const CodecLife&) -> std::string { return "input: small packets, each with the number of its call"; },
          [](const BufferLife& t) {
            return fmt::format("input: a buffer for packets of {} bytes, kept full with commits of up to {}",
                               t.packet_size, t.largest);
          },
          [](const FramerLife& t) {
            return fmt::format("input: an endless stream with bodies of {} bytes", t.body_size);
          },
          [](const BufferThreads& t) {
            return fmt::format("input: {} writing and 1 reading, in a buffer for packets of {} bytes", t.writers,
                               t.packet_size);
          },
          [&](const auto&) { return describe(*plainer(trial)); },
      },
      trial);
}

std::optional<Trial> plainer(const Trial& trial) {
  if (const auto* every_byte = std::get_if<EveryByte>(&trial)) return every_byte->encoding;
  if (const auto* repeated = std::get_if<Repeated>(&trial)) return as_trial(repeated->exercise);
  if (const auto* boastful = std::get_if<Boastful>(&trial)) return Damaged{boastful->input};
  return std::nullopt;
}

std::string Part::name() const {
  constexpr std::string_view names[] = {"decoder", "encoder", "sender", "buffer", "framer"};
  return fmt::format("{}{}{}", kind, kind.empty() ? "" : " ", names[std::to_underlying(operation)]);
}

Part part_of(const Trial& trial) {
  using enum Operation;
  return std::visit(
      Overloaded{
          [](const Decoding& t) { return Part{decoder, kind_name(t.input.type)}; },
          [](const Damaged& t) { return Part{decoder, kind_name(t.input.type)}; },
          [](const Encoding& t) { return Part{t.through_buffer ? sender : encoder, kind_name(type_of(t.value))}; },
          [](const Cramped& t) { return Part{encoder, kind_name(type_of(t.value))}; },
          [](const Crowded& t) { return Part{sender, kind_name(type_of(t.value))}; },
          [](const CodecLife& t) { return Part{t.operation, kind_name(t.type)}; },
          [](const Growth& t) { return part_of(as_trial(t.make(Growth::least, native_order))); },
          [](const TooMany& t) { return Part{encoder, kind_name(t.type)}; },
          [](const Framing&) { return Part{framer}; },
          [](const FramerLife&) { return Part{framer}; },
          [&](const auto&) {
            const auto plain = plainer(trial);
            return plain ? part_of(*plain) : Part{buffer};
          },
      },
      trial);
}

std::string_view kind_name(wire::PacketType type) {
  constexpr std::string_view names[PIPESPEC_KIND_COUNT] = {
      "metadata",         "directory",   "periodic-selection", "job-selection",
      "periodic-capture", "job-capture", "timeline-directory", "timeline-messages"};
  return is_bare_command(type) ? "commands" : names[kind_of(type).value()];
}

}  // namespace pipespec::subject
