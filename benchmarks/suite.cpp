#include "suite.h"

#include <mutex>

namespace pipespec::benchmarks {

void register_benchmark(const Benchmark& entry, const std::string& prefix) {
  struct Prepared {
    std::once_flag once;
    Loop loop;
  };
  const auto run = [prepare = entry.prepare, prepared = std::make_shared<Prepared>()](benchmark::State& state) {
    std::call_once(prepared->once, [&] {
      try {
        prepared->loop = prepare();
      } catch (const std::exception& error) {
        prepared->loop = [why = std::string(error.what())](benchmark::State& failed) {
          // NOLINTNEXTLINE(readability-redundant-string-cstr): before 1.8, Google Benchmark takes no std::string
          failed.SkipWithError(why.c_str());
        };
      }
    });
    prepared->loop(state);
  };
  // NOLINTNEXTLINE(readability-redundant-string-cstr): before 1.8, Google Benchmark takes no std::string
  auto* registered = benchmark::RegisterBenchmark((prefix + entry.name).c_str(), run);
  if (entry.threads > 1) registered->Threads(entry.threads)->UseRealTime();
}

}  // namespace pipespec::benchmarks
