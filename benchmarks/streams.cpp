// Whole streams: framing, the checker and a conversation.
#include <fmt/format.h>

#include "client/reference_peer.h"
#include "host/in_memory.h"
#include "rules/checker.h"
#include "suite.h"
#include "workloads.h"

namespace pipespec::benchmarks {
namespace {

constexpr std::size_t checked_counters = 50;

// What a client sends once it has been asked for every counter and for its timeline.
ByteVector opening(std::size_t counters, ByteOrder order, Dice& dice) {
  ByteVector stream;
  for (const wire::Packet& packet :
       {make_metadata(std::size(wire::packet_kinds), dice), make_directory(counters, dice),
        make_periodic_selection(std::min(counters, checked_counters), dice), make_timeline_directory(5, dice)})
    append(stream, to_bytes(packet, order));
  return stream;
}

ByteVector directory_recording(std::size_t counters, ByteOrder order) {
  Dice dice(counters);
  return opening(counters, order, dice);
}

ByteVector capture_recording(std::size_t packets, ByteOrder order) {
  Dice dice(packets);
  ByteVector stream = opening(checked_counters, order, dice);
  for (std::size_t packet = 1; packet <= packets; ++packet) {
    auto capture = std::get<wire::Capture>(make_periodic_capture(checked_counters, dice));
    capture.timestamp = packet * period_microseconds * 1000;
    append(stream, to_bytes(capture, order));
  }
  return stream;
}

template <TimelineSource::Guids Guids>
ByteVector timeline_recording(std::size_t packets, ByteOrder order) {
  Dice dice(packets);
  ByteVector stream = opening(5, order, dice);
  TimelineSource source(dice, Guids);
  while (packets-- != 0) append(stream, to_bytes(source.next(100), order));
  return stream;
}

Loop checker_loop(ByteVector (*record)(std::size_t, ByteOrder), std::size_t count, ByteOrder order) {
  return [stream = record(count, order)](benchmark::State& state) {
    for (auto _ : state) {
      // A stream with findings would measure the reporting of them.
      const auto findings = rules::check_recording(stream);
      // NOLINTNEXTLINE(readability-redundant-string-cstr): before 1.8, Google Benchmark takes no std::string
      if (!findings.empty()) return state.SkipWithError(findings.front().message.c_str());
    }
    state.SetBytesProcessed(state.iterations() * std::ssize(stream));
  };
}

// The host, the checker and the reference client, from the handshake to the stop.
Loop conversation_loop(std::size_t captures, ByteOrder order) {
  const std::string text = fmt::format("enable\nset {} all\nexpect echo\nwait {}\nstop\ndisable\nbarrier\n",
                                       period_microseconds, captures * period_microseconds);
  return [order, script = script::parse_script(text).value()](benchmark::State& state) {
    for (auto _ : state) {
      client::ReferencePeer peer({.order = order});
      if (host::run_in_memory(script, peer).verdict != conversation::Verdict::pass)
        return state.SkipWithError("the conversation failed");
    }
  };
}

ByteVector stream_of_captures(std::size_t packets, ByteOrder order) {
  Dice dice(packets);
  ByteVector stream = to_bytes(make_metadata(std::size(wire::packet_kinds), dice), order);
  while (--packets != 0) append(stream, to_bytes(make_periodic_capture(dice.between(1, 50), dice), order));
  return stream;
}

Loop framing_loop(std::size_t read_size, std::size_t packets, ByteOrder order) {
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
  using enum TimelineSource::Guids;
  const auto add = [&](const char* name, auto prepare) {
    for (const auto& [order, order_name] : byte_orders) {
      for (const std::size_t count : {10, 100, 1000})
        suite.push_back({fmt::format("{}/{}/{}", name, order_name, count), std::bind_front(prepare, count, order)});
    }
  };
  add("framing/large-reads", std::bind_front(framing_loop, 65536));
  add("framing/small-reads", std::bind_front(framing_loop, 100));  // these cut nearly every packet
  add("checker/directory", std::bind_front(checker_loop, directory_recording));
  add("checker/captures", std::bind_front(checker_loop, capture_recording));
  add("checker/counted-guids", std::bind_front(checker_loop, timeline_recording<counted>));
  add("checker/random-guids", std::bind_front(checker_loop, timeline_recording<random>));
  add("conversation", conversation_loop);
}

}  // namespace pipespec::benchmarks
