// One connection of a client, and the connection to the host that it is joined to.
#pragma once

#include <array>

#include "live/loop.h"
#include "process/peer.h"
#include "runner/console.h"

namespace pipespec::runner {

class RelayedPair {
 public:
  RelayedPair(live::Loop& loop, Console& console, const rules::Settings& settings, Time program_started,
              base::FileDescriptor client, base::FileDescriptor host);
  RelayedPair(const RelayedPair&) = delete;
  RelayedPair& operator=(const RelayedPair&) = delete;

  // The side that the loop's connection leads to, if it is one of the two.
  std::optional<conversation::Side> side_of(conversation::ConnectionId link) const;
  void on(conversation::Event event);
  void advance(Time now);
  // What it has not forwarded by now is lost.
  void finish();

  bool reading(conversation::Side side) const { return !end(side).hung_up && !end(side).held; }
  bool blocked_on_write(conversation::Side side) const { return end(side).blocked; }
  Time wake_time() const;
  bool done() const { return done_; }
  conversation::Verdict verdict() const { return checker_.outcome().verdict; }

 private:
  struct End {
    conversation::ConnectionId link;
    ByteVector outgoing{};  // from the other side, and not yet written to this one
    bool blocked = false;
    bool held = false;  // we do not read it, since the other side does not take what it sent
    bool hung_up = false;
    bool shut = false;  // nothing more is written to it
  };

  End& end(conversation::Side side) { return ends_[std::to_underlying(side)]; }
  const End& end(conversation::Side side) const { return ends_[std::to_underlying(side)]; }
  void tell(conversation::Event event);
  void forward_to(conversation::Side side);
  void count(const wire::Frame& frame);
  Time deadline() const;

  live::Loop& loop_;
  ConsoleConnection console_;
  conversation::ConnectionId number_;
  process::PeerProcess host_process_;
  std::array<End, 2> ends_;
  rules::Checker checker_;
  std::optional<conversation::Side> left_first_;
  Time last_event_{};
  Time last_progress_{};
  std::size_t findings_told_ = 0;
  std::uint64_t selections_ = 0;  // that had uids
  std::uint64_t activations_ = 0;
  bool limit_told_ = false;
  bool done_ = false;
};

}  // namespace pipespec::runner
