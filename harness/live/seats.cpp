#include "live/seats.h"

#include <algorithm>

namespace pipespec::live {

Seats::Seat::Seat(Seats& seats, Wish wish) : seats_(seats), wish_(wish) {
  std::unique_lock lock(seats.mutex_);
  if (wish == Wish::alone) ++seats.loners_;
  seats.freed_.wait(lock, [&] {
    return wish == Wish::alone ? seats.taken_.empty() : seats.loners_ == 0 && seats.taken_.size() < seats.limit_;
  });
  seats.taken_.push_back(this);
  for (Seat* seat : seats.taken_) seat->company_ = std::max(seat->company_, seats.taken_.size());
}

Seats::Seat::~Seat() {
  const std::scoped_lock lock(seats_.mutex_);
  std::erase(seats_.taken_, this);
  if (wish_ == Wish::alone) --seats_.loners_;
  seats_.freed_.notify_all();
}

std::size_t Seats::Seat::company() const {
  const std::scoped_lock lock(seats_.mutex_);
  return company_;
}

std::size_t Seats::limit() const {
  const std::scoped_lock lock(mutex_);
  return limit_;
}

void Seats::limit_to(std::size_t count) {
  const std::scoped_lock lock(mutex_);
  limit_ = std::clamp<std::size_t>(count, 1, limit_);
}

}  // namespace pipespec::live
