// pipespec-benchmarks: a Google Benchmark executable that takes its subject at run time.
#include <fmt/format.h>

#include <thread>

#include "subject/reference.h"
#include "suite.h"

namespace {

using namespace pipespec;
using namespace pipespec::benchmarks;

// Google Benchmark 1.8, which brought SkipWithMessage, asks for a unit that 1.7 refuses.
template <class State>
concept SkipsWithMessage = requires(State& state) { state.SkipWithMessage(""); };
constexpr std::string_view seconds_suffix = SkipsWithMessage<benchmark::State> ? "s" : "";

void print_benchmark_help() {
  fmt::print(
      "pipespec-benchmarks [--subject=LIB] [--peer=LIB] [flags of Google Benchmark]\n"
      "  --subject=LIB  benchmark this subject's codecs and buffer, instead of all of pipespec\n"
      "  --peer=LIB     print the times beside this other subject's and memcpy's\n"
      "Example:\n  pipespec-benchmarks --subject=./libmy-subject.so --benchmark_filter=encode/capture\n\n");
  benchmark::PrintDefaultHelp();
}

// Takes `--flag=LIB` or `--flag LIB` out of the arguments, and loads it.
std::optional<subject::Subject> take_subject(std::vector<std::string>& arguments, const std::string& flag) {
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    const bool apart = *word == flag && word + 1 != arguments.end();
    if (!apart && !word->starts_with(flag + "=")) continue;
    auto loaded = subject::Subject::load(apart ? word[1] : word->substr(flag.size() + 1));
    arguments.erase(word, word + (apart ? 2 : 1));
    return loaded;
  }
  return std::nullopt;
}

int run_benchmarks(std::vector<std::string> arguments) {
  const auto given = take_subject(arguments, "--subject");
  const auto peer = take_subject(arguments, "--peer");
  // Defaults, which the user's own flags override. Many short repetitions, shuffled, give peers the same noise.
  arguments.insert(arguments.begin() + 1, fmt::format("--benchmark_min_time={}{}", peer ? 0.002 : 0.1, seconds_suffix));
  if (peer)
    arguments.insert(arguments.begin() + 1, {"--benchmark_repetitions=21", "--benchmark_enable_random_interleaving"});
  std::vector<char*> words;
  words.reserve(arguments.size());
  for (std::string& word : arguments) words.push_back(word.data());
  auto count = static_cast<int>(words.size());
  benchmark::Initialize(&count, words.data(), print_benchmark_help);
  if (benchmark::ReportUnrecognizedArguments(count, words.data())) return 2;

  // glibc's locks are cheaper until a process starts a thread. Every real client has, and so may an earlier benchmark.
  std::thread([] {}).join();

  const subject::Subject subject = given.value_or(subject::Subject(&subject::reference_subject()));
  if (peer) {
    run_beside_peer(subject, *peer);
    return 0;
  }
  Suite suite;
  add_buffer_benchmarks(suite, subject);
  add_codec_benchmarks(suite, subject);
  if (!given) {
    add_scale_benchmarks(suite, subject);
    add_stream_benchmarks(suite);
  }
  for (const Benchmark& entry : suite) register_benchmark(entry);
  return benchmark::RunSpecifiedBenchmarks() == 0 ? 2 : 0;
}

}  // namespace

int main(int argc, char** argv) {
  int status = 2;
  try {
    status = run_benchmarks({argv, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "pipespec-benchmarks: {}\n", error.what());
  }
  // Now, while a subject's own statics are still there to take its buffers back.
  benchmark::ClearRegisteredBenchmarks();
  return status;
}
