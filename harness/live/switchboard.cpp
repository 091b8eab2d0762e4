#include "live/switchboard.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <array>

#include "process/peer.h"
#include "process/proc.h"

namespace pipespec::live {

Switchboard::Line::Line(Switchboard& board, const process::Program& program)
    : board_(board),
      supervisor_(program.supervisor()),
      first_(program.pid()),
      bell_(eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK)) {  // rung, since the program may have connected already
  if (!bell_) process::throw_cannot_listen(base::last_error().error());
  const std::scoped_lock lock(board_.mutex_);
  board_.lines_.push_back(this);
}

Switchboard::Line::~Line() {
  const std::scoped_lock lock(board_.mutex_);
  std::erase(board_.lines_, this);
  board_.calls_.remove_if([&](const Call& call) { return serves(call.lineage); });
}

bool Switchboard::Line::serves(const std::vector<pid_t>& lineage) const {
  return lineage.front() == first_ || std::ranges::count(lineage, supervisor_) != 0;
}

base::Result<base::FileDescriptor> Switchboard::Line::accept() {
  if (eventfd_t rings = 0; eventfd_read(bell_.get(), &rings) != 0) return base::last_error();
  const std::scoped_lock lock(board_.mutex_);
  const auto call = std::ranges::find_if(board_.calls_, [&](const Call& one) { return serves(one.lineage); });
  if (call == board_.calls_.end()) return base::failure(std::errc::operation_would_block);
  base::FileDescriptor socket = std::move(call->socket);
  board_.calls_.erase(call);
  eventfd_write(bell_.get(), 1);  // there may be more
  return socket;
}

Switchboard::Switchboard() : listener_(process::listen_as_host()), thread_([this] { take_calls(); }) {}

void Switchboard::take_calls() {
  constexpr std::size_t most_waiting =
      128;  // past that the oldest is closed, or a stranger could use up our descriptors
  constexpr Duration pause_after_error = std::chrono::milliseconds(10);
  while (!closing_.requested()) {
    std::array waits{closing_.descriptor(), pollfd{listener_.get(), POLLIN, 0}};
    base::wait_for(waits, Duration::max());
    auto socket = transport::accept_from(listener_);
    if (!socket) {
      base::wait_for(std::span(waits).first(1), pause_after_error);
      continue;
    }
    std::vector<pid_t> lineage = process::lineage_of(process::peer_of(*socket));
    const std::scoped_lock lock(mutex_);
    for (const Line* line : lines_) {
      if (line->serves(lineage)) eventfd_write(line->bell_.get(), 1);
    }
    calls_.push_back({std::move(*socket), std::move(lineage)});
    if (calls_.size() > most_waiting) calls_.pop_front();
  }
}

std::string Switchboard::stranger() {
  const std::scoped_lock lock(mutex_);
  const auto call = std::find_if(calls_.rbegin(), calls_.rend(), [&](const Call& one) {
    return std::ranges::none_of(lines_, [&](const Line* line) { return line->serves(one.lineage); });
  });
  return call == calls_.rend() ? "" : process::process_text(call->lineage.front());
}

}  // namespace pipespec::live
