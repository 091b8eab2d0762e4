#include "host/in_memory.h"

#include <deque>

#include "conversation/socket_gauge.h"

namespace pipespec::host {
namespace {

class MemoryLink final : public conversation::Shell, public conversation::Link {
 public:
  explicit MemoryLink(conversation::Peer& peer) : peer_(peer) {}

  Time now() const override { return now_; }
  Link& link(conversation::ConnectionId) override { return *this; }
  void release(conversation::ConnectionId) override {}
  bool stop_listening() override {
    listening_ = false;
    return true;
  }
  bool drained() const override { return to_peer_.empty(); }
  std::optional<std::size_t> write(Bytes bytes) override {
    if (!up_) return std::nullopt;
    to_peer_.emplace_back(bytes.begin(), bytes.end());
    return bytes.size();
  }
  void shut(Direction) override { shutting_ = up_; }

  // Lets the peer act on all that the host has done, and gives the session the result.
  void exchange(Session& session, std::uint64_t memory_limit) {
    using enum conversation::EventKind;
    if (up_) read_writes();
    if (std::exchange(shutting_, false)) {
      up_ = false;
      peer_.on_disconnect(now_, out_);
    }
    if (listening_ && session.accepting() && !out_.death) {
      up_ = true;
      out_ = {};
      gauge_ = {};
      to_peer_.clear();
      ++connection_;
      session.on(event(connected));
      peer_.on_connect(now_, out_);
    }
    if (peer_.wake_time() <= now_ && !out_.death) peer_.on_wake(now_, out_);
    if (out_.hung_up) up_ = false;

    if (session.reading(connection_) && !out_.bytes.empty()) {
      if (gauge_.nearly_full(out_.bytes, [](const wire::Frame&) {})) session.on(event(filled));
      session.on(event(bytes, std::exchange(out_.bytes, {})));
    }
    if (session.reading(connection_) && out_.hung_up) session.on(event(hung_up));
    if (out_.resident_mebibytes > memory_limit) session.on(event(outgrew, {}, static_cast<std::int64_t>(memory_limit)));
    if (out_.death)
      session.on({.kind = ended, .time = now_, .connection = connection_, .ending = {.signal = *out_.death}});
  }

  // Time passes even when both sides are busy, as it does on a real machine. False if the next event is past `end`.
  bool move_on(const Session& session, Time end) {
    const bool busy = (up_ && !to_peer_.empty()) || shutting_ || (listening_ && session.accepting()) ||
                      (session.reading(connection_) && !out_.bytes.empty());
    const Time next = busy ? now_ : std::min(session.wake_time(), peer_.wake_time());
    if (next > end) return false;
    now_ = std::max(now_ + std::chrono::microseconds(20), next);
    return true;
  }

 private:
  conversation::Event event(conversation::EventKind kind, Bytes bytes = {}, std::int64_t amount = 0) const {
    return {kind, now_, wire::Sender::client, bytes, connection_, amount};
  }

  void read_writes() {
    for (; !to_peer_.empty() && !out_.hung_up && !out_.death; to_peer_.pop_front())
      peer_.on_bytes(now_, to_peer_.front(), out_);
  }

  conversation::Peer& peer_;
  Time now_ = std::chrono::hours(2);  // far enough from 0 that a timestamp in the wrong unit shows
  std::deque<ByteVector> to_peer_;
  conversation::PeerOutput out_;
  conversation::ConnectionId connection_ = 0;
  conversation::SocketGauge gauge_;
  bool listening_ = true;
  bool up_ = false;
  bool shutting_ = false;
};

}  // namespace

rules::Outcome run_in_memory(const script::Script& script, conversation::Peer& peer, SessionOptions options,
                             MemoryLimits limits) {
  MemoryLink link(peer);
  Session session(script, link, std::move(options));
  const Time end = link.now() + limits.time;
  session.on({conversation::EventKind::started, link.now()});
  session.on({.kind = conversation::EventKind::clock,
              .time = link.now(),
              .amount = limits.monotonic_ahead.count(),
              .text = "CLOCK_MONOTONIC"});
  for (std::uint64_t step = 0; step < limits.steps; ++step) {
    link.exchange(session, limits.mebibytes);
    session.advance(link.now());
    if (session.done() || !link.move_on(session, end)) break;
  }
  session.stop("the in-memory run reached its limit of time or steps");
  return session.outcome();
}

}  // namespace pipespec::host
