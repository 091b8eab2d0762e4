// Lets only so many copies of a program run at once, and now and then one by itself.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <limits>
#include <mutex>
#include <vector>

namespace pipespec::live {

class Seats {
 public:
  enum class Wish : bool { any, alone };

  // The constructor waits for it. Whoever wants to be alone goes first.
  class Seat {
   public:
    Seat(Seats& seats, Wish wish);
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;
    ~Seat();

    // The most that were taken at once while it was held, itself included.
    std::size_t company() const;

   private:
    Seats& seats_;
    Wish wish_;
    std::size_t company_ = 0;
  };

  std::size_t limit() const;
  // Only ever lowers it, and never below 1.
  void limit_to(std::size_t count);

 private:
  mutable std::mutex mutex_;
  std::condition_variable freed_;
  std::vector<Seat*> taken_;
  std::size_t limit_ = std::numeric_limits<std::size_t>::max();
  std::size_t loners_ = 0;  // waiting or seated
};

}  // namespace pipespec::live
