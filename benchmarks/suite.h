// The benchmarks, as values that main() registers once, or once for each subject that it compares.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>

#include "subject/subject.h"

namespace pipespec::benchmarks {

using Loop = std::function<void(benchmark::State&)>;

struct Benchmark {
  std::string name;
  // Makes the data, at most once and only if this benchmark runs. Throws if the subject cannot do it.
  std::function<Loop()> prepare;
  int threads = 1;
};

using Suite = std::vector<Benchmark>;

inline constexpr std::pair<ByteOrder, const char*> byte_orders[] = {{ByteOrder::little, "le"}, {ByteOrder::big, "be"}};

// The size of Arm NN's packet buffers.
inline constexpr std::size_t usual_packet_size = 4096;

// For each operation that the subject has. The subject must outlive the suite.
void add_codec_benchmarks(Suite& suite, const subject::Subject& subject);
void add_buffer_benchmarks(Suite& suite, const subject::Subject& subject);

// Under the codecs' names: memcpy of the same packets.
void add_memcpy_benchmarks(Suite& suite);

// What only pipespec has: directories up to the format's limit, framing, the checker and a whole conversation.
void add_scale_benchmarks(Suite& suite, const subject::Subject& ours);
void add_stream_benchmarks(Suite& suite);

void register_benchmark(const Benchmark& entry, const std::string& prefix = "");

// Runs both subjects and memcpy in one shuffled run, and prints their times side by side.
void run_beside_peer(const subject::Subject& subject, const subject::Subject& peer);

}  // namespace pipespec::benchmarks
