// The functions that a fuzzing engine calls. One program holds every target: --target or its own file name picks one.
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "minimise.h"
#include "mutator.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace {

using namespace pipespec;

bool plain_mutator = false;
std::string file_to_minimise;

// libFuzzer ignores flags that start with two dashes.
void read_flags(std::span<char*> arguments) {
  fuzz::Options& options = fuzz::options();
  std::string name = std::filesystem::path(arguments[0]).filename();
  for (const std::string_view argument : arguments.subspan(1)) {
    if (!argument.starts_with("--")) continue;
    const std::string_view flag = argument.substr(0, argument.find('='));
    const std::string value(argument.substr(std::min(flag.size() + 1, argument.size())));
    if (flag == "--target") {
      name = value;
    } else if (flag == "--subject") {
      options.subject = value;
    } else if (flag == "--known-failures") {
      std::ranges::copy(report::load_known_failures(value).entries, std::back_inserter(options.known.entries));
    } else if (flag == "--skip-case") {
      options.skipped_cases.push_back(value);
    } else if (flag == "--only-case") {
      options.only_case = value;
    } else if (flag == "--explain") {
      options.explain = true;
    } else if (flag == "--minimise") {
      file_to_minimise = value;
    } else if (flag == "--plain-mutator") {
      plain_mutator = true;
    } else {
      throw std::runtime_error(fmt::format("{} is not a flag of this fuzzer", flag));
    }
  }
  options.target = &fuzz::target_named(name);
}

// Writes FILE.min.
[[noreturn]] void minimise_file(const std::string& path) {
  const std::string content = base::read_text(path);
  const ByteVector small = fuzz::minimise(*fuzz::options().target, {content.begin(), content.end()});
  if (!(std::ofstream(path + ".min", std::ios::binary) << as_text(small) << std::flush))
    throw std::runtime_error("cannot write " + path + ".min");
  std::_Exit(0);
}

}  // namespace

// ASan's 256 MiB of freed blocks would make each allocation a cache miss, and one input frees far less than this.
extern "C" const char* __asan_default_options() { return "quarantine_size_mb=4"; }

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) try {
  read_flags({*arguments, static_cast<std::size_t>(*count)});
  if (const auto start = fuzz::options().target->start) start();
  if (!file_to_minimise.empty()) minimise_file(file_to_minimise);
  return 0;
} catch (const std::runtime_error& error) {
  fmt::print(stderr, "{}\n", error.what());
  std::_Exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::options().target->run({data, size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  const fuzz::Target& target = *fuzz::options().target;
  max_size = std::min(max_size, target.max_size);
  if (plain_mutator) return LLVMFuzzerMutate(data, size, max_size);
  const ByteVector result = fuzz::mutate(target, {data, size}, max_size, seed, LLVMFuzzerMutate);
  std::ranges::copy(result, data);
  return result.size();
}
