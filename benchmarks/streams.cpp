// Whole streams: framing, the checker and a conversation.
#include <fmt/format.h>

#include "suite.h"
#include "workloads.h"

namespace pipespec::benchmarks {
namespace {

ByteVector stream_of_captures(std::size_t packets, ByteOrder order) {
  Dice dice(packets);
  ByteVector stream = to_bytes(make_metadata(std::size(wire::packet_kinds), dice), order);
  while (--packets != 0) append(stream, to_bytes(make_periodic_capture(dice.between(1, 50), dice), order));
  return stream;
}

Loop framing_loop(std::size_t packets, ByteOrder order, std::size_t read_size) {
  return [=, stream = stream_of_captures(packets, order)](benchmark::State& state) {
    for (auto _ : state) {
      wire::Framer framer;
      std::size_t framed = 0;
      for (std::size_t at = 0; at < stream.size(); at += read_size) {
        framer.feed(Bytes(stream).subspan(at, std::min(read_size, stream.size() - at)));
        while (framer.next() == wire::Framer::Status::done) ++framed;
      }
      if (framed != packets) return state.SkipWithError("packets were lost");
    }
    state.SetBytesProcessed(state.iterations() * std::ssize(stream));
  };
}

}  // namespace

void add_stream_benchmarks(Suite& suite) {
  for (const auto& [order, order_name] : byte_orders) {
    for (const std::size_t packets : {10, 100, 1000}) {
      // Reads of 100 bytes cut nearly every packet.
      for (const auto& [name, read_size] : {std::pair{"large-reads", 65536}, std::pair{"small-reads", 100}}) {
        suite.push_back({fmt::format("framing/{}/{}/{}", name, order_name, packets),
                         [=] { return framing_loop(packets, order, read_size); }});
      }
    }
  }
}

}  // namespace pipespec::benchmarks
