// A handful of benchmarks for trying the gate itself. The flags plant a slowdown of a known size in one of them:
//   --more-work=PERCENT   planted/decode does that much more of the same
//   --scatter=PERCENT     that share of planted/lookup's reads miss the first cache, with no more instructions
#include <benchmark/benchmark.h>
#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <string>

#include "wire/packet.h"

namespace {

using namespace pipespec;

int more_work = 0;
int scatter = 0;

void decode(benchmark::State& state) {
  const ByteVector packet = to_bytes(wire::Capture{.samples = std::vector<wire::Sample>(50, {1, 2})}, native_order);
  const int packets = 100 + more_work;
  while (state.KeepRunning()) {
    for (int count = 0; count < packets; ++count) {
      const auto view =
          decode_capture(wire::CaptureKind::periodic, Bytes(packet).subspan(wire::header_size), native_order);
      for (wire::Sample sample : view->samples) benchmark::DoNotOptimize(sample.value);
    }
  }
}

// Each read gives the place of the next. A scattered place shares its cache set with all the other scattered ones.
void lookup(benchmark::State& state) {
  constexpr std::size_t reads = 1000;
  constexpr std::uint32_t words_in_page = 1024;
  std::vector<std::uint32_t> places(reads);
  std::iota(places.begin(), places.end(), 0);
  for (int far = 0; far < 10 * scatter; ++far) places[far] = (far + 1) * words_in_page;
  std::ranges::shuffle(places, std::minstd_rand(1));
  static std::uint32_t table[(reads + 1) * words_in_page];
  for (std::size_t read = 0; read < reads; ++read) table[places[read]] = places[(read + 1) % reads];
  std::uint32_t place = places[0];
  while (state.KeepRunning()) {
    for (std::size_t read = 0; read < reads; ++read) place = table[place];
    benchmark::DoNotOptimize(place);
  }
}

void copy(benchmark::State& state) {
  const ByteVector from(100'000, 1);
  ByteVector to(from.size());
  while (state.KeepRunning()) benchmark::DoNotOptimize(std::memcpy(to.data(), from.data(), from.size()));
}

void allocate(benchmark::State& state) {
  while (state.KeepRunning()) {
    std::map<int, std::string> names;
    for (int key = 0; key < 100; ++key) names.emplace(key * 37 % 101, std::string(40, 'x'));
    benchmark::DoNotOptimize(names);
  }
}

// One page fault an iteration: an event that perf can count on any machine.
void fault(benchmark::State& state) {
  void* page = mmap(nullptr, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  while (state.KeepRunning()) {
    *static_cast<volatile char*>(page) = 1;
    madvise(page, 1, MADV_DONTNEED);
  }
  munmap(page, 1);
}

void encode(benchmark::State& state) {
  const wire::Capture capture{.samples = std::vector<wire::Sample>(5, {1, 2})};
  ByteVector out(encoded_size(capture));
  while (state.KeepRunning()) benchmark::DoNotOptimize(wire::encode(capture, native_order, out));
}

BENCHMARK(decode)->Name("planted/decode");
BENCHMARK(lookup)->Name("planted/lookup");
BENCHMARK(copy)->Name("planted/copy");
BENCHMARK(allocate)->Name("planted/allocate");
BENCHMARK(fault)->Name("planted/fault(1+.)");  // a name that is no filter for itself
BENCHMARK(encode)->Name("planted/encode");

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  for (const std::string flag : std::span(argv, argc).subspan(1)) {
    const int percent = std::clamp(std::stoi(flag.substr(flag.find('=') + 1)), 0, 100);
    (flag.starts_with("--scatter=") ? scatter : more_work) = percent;
  }
  benchmark::RunSpecifiedBenchmarks();
}
