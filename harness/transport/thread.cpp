#include "transport/thread.h"

#include <csignal>
#include <memory>

namespace pipespec::transport {
namespace {

thread_local bool is_library_thread = false;

}  // namespace

std::thread start_thread(std::function<void()> work) {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) sigdelset(&blocked, fault);
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &blocked, &before);  // a thread is born with its parent's mask
  const auto restore = [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); };
  const std::unique_ptr<sigset_t, decltype(restore)> guard(&before);
  return std::thread([work = std::move(work)] {
    is_library_thread = true;
    work();
  });
}

bool on_library_thread() { return is_library_thread; }

}  // namespace pipespec::transport
