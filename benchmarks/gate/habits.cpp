// What other people's Google Benchmark programs do, for trying the gate on. With --twice, some of them do twice as
// much.
#include <benchmark/benchmark.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <random>
#include <string_view>

namespace {

int work = 1;

void spin(int steps) {
  unsigned value = 1;
  for (int step = 0; step < steps; ++step) {
    value = (value * 33) + 7;
    benchmark::DoNotOptimize(value);
  }
}

void quick(benchmark::State& state) {
  while (state.KeepRunning()) spin(500 * work);
}

void lengthy(benchmark::State& state) {
  while (state.KeepRunning()) spin(50'000);
}

// The same instructions, and a time that they do not decide.
void on_device(benchmark::State& state, double seconds) {
  while (state.KeepRunning()) {
    spin(500);
    state.SetIterationTime(seconds);
  }
}

void steady_device(benchmark::State& state) { on_device(state, 2e-6 * work); }

void unsteady_device(benchmark::State& state) {
  std::mt19937 random(getpid());
  on_device(state, 2e-6 * std::uniform_real_distribution(0.5, 1.5)(random));
}

void sleeping(benchmark::State& state) {
  while (state.KeepRunning()) usleep(1000 * work);
}

void chatty(benchmark::State& state) {
  quick(state);
  state.SetComplexityN(1);
  state.counters["iterations"] = state.counters["name"] = state.counters["cpu_time"] = 1;
  state.SetLabel("\x1b[1m\"bold\"");
  std::cout << "{";
}

void skipping(benchmark::State& state) { state.SkipWithError("needs a GPU"); }

void crashing(benchmark::State& /*state*/) { std::_Exit(3); }

BENCHMARK(quick)->Name("first");
BENCHMARK(quick)->Name("map");
BENCHMARK(lengthy)->Name("map");
BENCHMARK(steady_device)->Name("steady")->UseManualTime()->Repetitions(3)->ReportAggregatesOnly();
BENCHMARK(unsteady_device)->Name("unsteady")->UseManualTime()->Repetitions(3)->ReportAggregatesOnly();
BENCHMARK(sleeping);
BENCHMARK(chatty)->Name("chatty<int, 2>")->Complexity()->Arg(1);
BENCHMARK(skipping);
BENCHMARK(crashing);

// With one of these, each repetition is followed by a short loop that is not reported.
class NoMemory : public benchmark::MemoryManager {
 public:
  // NOLINTBEGIN: which Stop is virtual depends on the version of Google Benchmark.
  void Start() {}
  void Stop(Result& /*result*/) {}
  void Stop(Result* /*result*/) {}
  // NOLINTEND
};

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc > 1 && std::string_view(argv[1]) == "--twice") work = 2;
  NoMemory memory;
  benchmark::RegisterMemoryManager(&memory);
  std::cout << "Habits 1.0\n\nsleeping\nprocess " << getpid() << "\nloading (" << getpid() << ")... ";
  benchmark::RunSpecifiedBenchmarks();
  std::cout << "process " << getpid() << " is done\n";
}
