#include "base/cancellation.h"

#include <sys/eventfd.h>

#include <atomic>
#include <csignal>

namespace pipespec::base {
namespace {

constexpr int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
std::atomic<const Cancellation*> signalled_cancellation;

void on_stop_signal(int) {
  const int saved = errno;
  if (const Cancellation* cancellation = signalled_cancellation) cancellation->request();
  errno = saved;
}

}  // namespace

Cancellation::Cancellation() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_) throw std::system_error(errno, std::generic_category(), "eventfd");
}

Cancellation::~Cancellation() {
  const Cancellation* self = this;
  if (!signalled_cancellation.compare_exchange_strong(self, nullptr)) return;
  for (const int signal : stop_signals) static_cast<void>(std::signal(signal, SIG_DFL));
}

void Cancellation::on_signals() const {
  signalled_cancellation = this;
  for (const int signal : stop_signals) {
    // Under nohup a hang-up stays ignored.
    if (std::signal(signal, on_stop_signal) == SIG_IGN && signal == SIGHUP)
      static_cast<void>(std::signal(signal, SIG_IGN));
  }
}

void Cancellation::request() const { eventfd_write(event_.get(), 1); }

bool Cancellation::requested() const { return wait_for(event_, POLLIN, {}); }

}  // namespace pipespec::base
