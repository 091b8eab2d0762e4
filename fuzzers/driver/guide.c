// Counters that libFuzzer treats as coverage. It finds them only in the program, and not in a shared library.
#include <stddef.h>

__attribute__((section("__libfuzzer_extra_counters"))) static unsigned char features[4096];

void pipespec_guide_fuzzer(size_t feature) { features[feature % sizeof features] = 1; }
