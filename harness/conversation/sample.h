// What can be seen of a program from outside, and what the same program does with a quiet peer.
#pragma once

#include <array>
#include <string>

#include "base/bytes.h"

namespace pipespec::conversation {

// What a program can hold ever more of. Memory and address space are in bytes.
enum class Resource : std::uint8_t { memory, address_space, threads, descriptors };
inline constexpr Resource all_resources[] = {Resource::memory, Resource::address_space, Resource::threads,
                                             Resource::descriptors};

struct Holdings : std::array<std::int64_t, std::size(all_resources)> {
  std::int64_t& of(Resource resource) { return (*this)[static_cast<std::size_t>(resource)]; }
  std::int64_t of(Resource resource) const { return (*this)[static_cast<std::size_t>(resource)]; }
};

// Counts and times run from the start of the thread or the program.
struct ThreadSample {
  std::int64_t id = 0;
  bool runnable = false;
  std::int64_t sleeps = 0;  // times that it gave up the CPU of its own accord
  Duration cpu{};
  Duration queued{};  // runnable, but waiting for a CPU
  std::string name{};
  std::string waits_in{};  // the kernel's function, if it has not run since the last sample and the kernel tells
};

struct Sample {
  Holdings held{};
  Duration cpu{};
  std::int64_t printed = 0;  // bytes
  std::int64_t main_thread = 0;
  std::vector<ThreadSample> threads{};
};

// The extremes of a control copy so far. A pace is per 1,000 s; a load is in thousandths of a core.
struct Baseline {
  Duration watched{};
  Holdings peak{};
  Holdings growth{};  // in the later half of that time
  // The lowest over some seconds. For threads it counts wake-ups and milliseconds of CPU.
  std::int64_t main_pace = 0;
  std::int64_t others_pace = 0;
  std::int64_t output_pace = 0;
  Duration longest_pause{};  // of a thread that had been working
  // The highest in the later half of the time.
  std::int64_t demand = 0;    // CPU that it used or waited for
  std::int64_t spinning = 0;  // threads that never slept
  std::int64_t mean_load = 0;
  Duration warm_up_cpu{};  // all that it had used when it was last much busier than that
};

// Their words in a transcript, each after a space, and back.
std::string text_of(Sample sample);
std::string text_of(Baseline baseline);
bool read_words(std::span<const std::string_view> words, Sample& sample);
bool read_words(std::span<const std::string_view> words, Baseline& baseline);

}  // namespace pipespec::conversation
