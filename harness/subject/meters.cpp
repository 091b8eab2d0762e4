#include "subject/meters.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <malloc.h>

#include <ctime>
#include <fstream>

namespace pipespec::subject {
namespace {

// Far more than any cache or arena for packets of some kilobytes needs.
constexpr std::int64_t most_kept = 32 << 20;
// A round that adds less than this for each call is only filling the last slots of a cache.
constexpr std::int64_t least_leak = 4;
// Twice the text that pipespec itself takes from one directory; and an entry of a few bytes may become a tree's node.
constexpr std::uint64_t most_in_one_call = 128 << 20;
constexpr std::uint64_t most_per_input_byte = 64;
// Memory that is never touched costs only addresses, but a 32-bit board has few.
constexpr std::uint64_t most_untouched = 1 << 30;

using HeapCounter = std::size_t (*)();

HeapCounter sanitizers_counter() {
  static const auto counter =
      reinterpret_cast<HeapCounter>(dlsym(RTLD_DEFAULT, "__sanitizer_get_current_allocated_bytes"));
  return counter;
}

std::optional<std::int64_t> heap_in_use() {
  if (const HeapCounter counter = sanitizers_counter()) return static_cast<std::int64_t>(counter());
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 33
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
#else
  return std::nullopt;
#endif
}

}  // namespace

Duration cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

bool runs_under_sanitizer() { return sanitizers_counter() != nullptr; }

Outcome check_memory_levels_off(std::uint64_t first_round, std::uint64_t most_calls,
                                const std::function<void()>& call) {
  if (!heap_in_use()) return not_judged();
  std::int64_t kept = 0;  // since the first round, which may be the one that fills a cache
  for (std::uint64_t calls = 0;;) {
    const std::uint64_t round = calls == 0 ? first_round : calls;
    const std::int64_t before = *heap_in_use();
    std::int64_t grown = 0;
    std::uint64_t turn = 0;
    // A large leak is plain long before its round is over.
    while (turn < round && grown < most_kept) {
      call();
      ++turn;
      if (turn == round || (turn >= 16 && std::has_single_bit(turn))) grown = *heap_in_use() - before;
    }
    if (grown < least_leak * static_cast<std::int64_t>(turn)) return {};
    if (calls != 0) kept += grown;
    calls += turn;
    if (kept < most_kept && calls < most_calls) continue;
    if (kept < most_kept && calls < calls_that_prove_a_leak) return not_judged();
    return broke("survival.memory-returned",
                 fmt::format("the heap grows by about {} bytes with each call, and still does after {} calls",
                             grown / static_cast<std::int64_t>(turn), calls));
  }
}

PeakMemory::Reading PeakMemory::read() {
  Reading reading;
  std::ifstream status("/proc/self/status");
  for (std::string name; status >> name; status.ignore(1 << 16, '\n')) {
    std::uint64_t* bytes = name == "VmRSS:"    ? &reading.resident
                           : name == "VmHWM:"  ? &reading.most_resident
                           : name == "VmSize:" ? &reading.mapped
                           : name == "VmPeak:" ? &reading.most_mapped
                                               : nullptr;
    if (bytes != nullptr && status >> *bytes) *bytes <<= 10;
  }
  return reading;
}

Outcome PeakMemory::judge(std::size_t input_size) const {
  const Reading after = read();
  if (after.resident == 0) return not_judged();
  const std::uint64_t budget = most_in_one_call + (most_per_input_byte * input_size);
  const auto over = [&](std::string_view verb, std::uint64_t bytes, std::uint64_t limit) {
    return broke("survival.memory-in-proportion",
                 fmt::format("for {} bytes of input the subject {} {} MiB, where the budget is {} MiB", input_size,
                             verb, bytes >> 20, limit >> 20));
  };
  if (after.most_resident > std::max(before_.most_resident, before_.resident + budget))
    return over("took", after.most_resident - before_.resident, budget);
  if (after.most_mapped > std::max(before_.most_mapped, before_.mapped + budget + most_untouched))
    return over("asked for", after.most_mapped - before_.mapped, budget + most_untouched);
  return {};
}

}  // namespace pipespec::subject
