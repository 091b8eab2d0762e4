// Plays the host by a script, with the checker watching. It does no I/O, so it serves sockets and in-memory runs alike.
#pragma once

#include "conversation/actor.h"
#include "host/exchange_log.h"
#include "host/expectation.h"
#include "host/outbox.h"

namespace pipespec::host {

class Session;

// Whoever follows a session: a transcript, a console, a test or the fuzzer.
struct Observer {
  std::function<void(const conversation::Event&)> on_event{};  // every event that the checker sees, before it does
  std::function<void(Session&)> on_turn{};  // before the session acts on what has arrived; it may stop the session
  rules::Checker::PacketListener on_packet{};
  std::function<void(const rules::Finding&)> on_finding{};  // the first of each rule
  std::function<void(const std::string&)> on_notice{};      // with keep_listening: what it skips, or no longer judges
};

// An observer that calls whichever of those members `follower` has.
template <class Follower>
Observer observer_of(const std::shared_ptr<Follower>& follower) {
  Observer observer;
  if constexpr (requires { &Follower::on_event; }) observer.on_event = std::bind_front(&Follower::on_event, follower);
  if constexpr (requires { &Follower::on_turn; }) observer.on_turn = std::bind_front(&Follower::on_turn, follower);
  if constexpr (requires { &Follower::on_packet; })
    observer.on_packet = std::bind_front(&Follower::on_packet, follower);
  if constexpr (requires { &Follower::on_finding; })
    observer.on_finding = std::bind_front(&Follower::on_finding, follower);
  if constexpr (requires { &Follower::on_notice; })
    observer.on_notice = std::bind_front(&Follower::on_notice, follower);
  return observer;
}

struct SessionOptions {
  rules::Settings settings{};
  // As a mock host does: go on past a failed wait, and listen after the last command until the client leaves.
  bool keep_listening = false;
  Observer observer{};
  // Asked when the script has run to its end: why that is no pass, if the shell knows a reason.
  std::function<std::string()> doubt{};
};

class Session final : public conversation::Actor {
 public:
  // The script and the shell must outlive the session.
  Session(const script::Script& script, conversation::Shell& shell, SessionOptions options = {});

  void on(conversation::Event event) override;
  void advance(Time now) override;
  void stop(std::string_view reason) override;

  Time wake_time() const override { return std::min(wake_time_, checker_.deadline()); }
  bool reading(conversation::ConnectionId connection) const override {
    return connection == connection_ && reading_ && !checker_.status().stalled;
  }
  bool blocked_on_write(conversation::ConnectionId connection) const override {
    return connection == connection_ && blocked_since_ != never;
  }
  bool done() const override { return done_; }
  // Whether the script is waiting for the client to connect.
  bool accepting() const { return accepting_ && !done_; }
  const rules::Checker& checker() const { return checker_; }
  rules::Outcome outcome() const;

 private:
  // Each returns whether the step is over.
  bool run(const script::step::Send& send);
  bool run(const script::step::Cut& cut);
  bool run(script::step::Join);
  bool run(script::step::Repeat repeat);
  bool run(script::step::End end);
  bool run(script::step::Sleep sleep);
  bool run(script::step::Require require);
  bool run(script::step::Control control);
  bool run(script::step::Expect expect);

  void emit(conversation::EventKind kind, Bytes bytes = {}) {
    on({kind, shell_.now(), wire::Sender::host, bytes, connection_});
  }
  void end_with(conversation::Verdict verdict, std::string_view reason);
  void tell_news();
  bool barrier();
  bool flush();
  bool write_stuck();
  bool reconnect();
  bool over(const WaitState& state);
  bool give_up(conversation::Verdict verdict, const std::string& reason);
  void settle();
  void finish();

  const script::Script& script_;
  conversation::Shell& shell_;
  conversation::ConnectionId connection_ = 1;
  SessionOptions options_;
  ExchangeLog log_;
  rules::Checker checker_;
  Outbox outbox_;

  std::size_t next_step_ = 0;
  std::vector<std::uint64_t> repeats_left_;
  bool joining_ = false;
  bool step_is_new_ = true;
  Time step_started_{};
  std::optional<Expectation> expectation_;
  Time last_request_{};
  std::uint64_t directories_at_barrier_ = 0;
  Time blocked_since_ = never;

  Time now_{};
  Time last_event_{};
  Time wake_time_ = never;
  std::size_t findings_told_ = 0;
  bool accepting_ = true;
  bool reading_ = false;
  bool writing_ = false;
  bool write_failed_ = false;
  bool client_left_ = false;
  bool done_ = false;
  bool limit_told_ = false;
};

}  // namespace pipespec::host
