// The library's own threads, which the program should never notice.
#pragma once

#include <functional>
#include <thread>

namespace pipespec::transport {

// It takes none of the program's signals, but for those of its own faults.
std::thread start_thread(std::function<void()> work);

// Handlers run on such threads, and must not be made to wait for the work that they hold up.
bool on_library_thread();

}  // namespace pipespec::transport
