#include "minimise.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <atomic>

#include "mutator.h"
#include "process/program.h"

namespace pipespec::fuzz {
namespace {

// The mutator, given a byte mutator that only removes, drops packets, records, lines and characters.
ByteVector smaller_than(const Target& target, Bytes input, std::uint64_t seed) {
  generate::Choices choices = generate::Choices::from_seed(~seed);
  const auto erase_some = [&](std::uint8_t* data, std::size_t size, std::size_t) {
    const std::size_t count = std::min<std::size_t>(size, 1 + choices.up_to(size >> choices.up_to(7)));
    const std::size_t at = choices.one_in(4) ? size - count : choices.up_to(size - count);
    std::copy(data + at + count, data + size, data + at);
    return size - count;
  };
  if (target.format != Format::choices) return mutate(target, input, input.size() - 1, seed, erase_some);
  // Here a lower byte is a simpler choice, and may stand for far less than a shorter input does.
  ByteVector smaller(input.begin(), input.end());
  std::uint8_t& byte = smaller[choices.up_to(smaller.size() - 1)];
  if (byte == 0 || choices.one_in(3)) {
    smaller.resize(erase_some(smaller.data(), smaller.size(), 0));
  } else {
    byte = choices.one_in(4) ? byte / 2 : 0;
  }
  return smaller;
}

// Empty if `work` returns.
std::string how_it_dies(const std::function<void()>& work) {
  constexpr auto longest = std::chrono::seconds(5);
  // A sanitizer's report is longer than what Program keeps.
  const base::FileDescriptor errors(memfd_create("errors", 0));
  if (!errors) throw std::system_error(errno, std::generic_category(), "cannot make a file in memory");
  const auto ending = process::Program(work, {.errors = errors.get()}).wait(longest);
  if (!ending) return "hangs";
  const std::string text = base::read_text(fmt::format("/proc/self/fd/{}", errors.get()));
  std::string cause = ending->is_death() ? describe(*ending) : "";
  for (const std::string_view start : {"FAILURE: ", "SUMMARY: "}) {
    if (const std::size_t at = text.find(start); at != std::string::npos)
      cause += text.substr(at, text.find('\n', at) - at);
  }
  return cause;
}

}  // namespace

ByteVector minimise(const Target& target, ByteVector input) {
  constexpr std::uint64_t patience = 1500;  // attempts without a gain
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  const std::string cause = how_it_dies([&] { target.run(input); });
  // A child tries one candidate after another, and this outlives it to say which was fatal.
  static void* const shared = mmap(nullptr, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED || cause.empty()) return input;
  std::atomic<std::uint64_t>& seed = *new (shared) std::atomic<std::uint64_t>(0);

  std::uint64_t last = seed + patience;
  for (; seed < last && !input.empty() && std::chrono::steady_clock::now() < end; ++seed) {
    const auto search = [&] {
      for (; seed < last; ++seed) target.run(smaller_than(target, input, seed));
    };
    if (how_it_dies(search) != cause) continue;
    input = smaller_than(target, input, seed);
    last = seed + patience;
  }
  return input;
}

}  // namespace pipespec::fuzz
