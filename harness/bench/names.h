// What a benchmark's name tells. Google Benchmark appends its settings to it, each after a slash.
#pragma once

#include <string>
#include <string_view>

namespace pipespec::bench {

// "map (1 of 2)". With the count in the name, two sides pair such benchmarks only if they have as many.
std::string numbered_name(std::string_view name, std::size_t number, std::size_t count);
// The name that the program knows it by.
std::string_view plain_name(std::string_view name);

bool uses_real_or_manual_time(std::string_view name);
bool has_fixed_iterations(std::string_view name);
// Whether threads compete in it, so that its time is the scheduler's as much as its own.
bool is_contended(std::string_view name);
// Whether its clock sees other threads, whose work would change if they had to share a CPU.
bool may_use_several_cpus(std::string_view name);

}  // namespace pipespec::bench
