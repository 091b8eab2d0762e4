#include "suite.h"
namespace pipespec::benchmarks {
void add_stream_benchmarks(Suite&) {}
}  // namespace pipespec::benchmarks
