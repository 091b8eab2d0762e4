// Plays a host, or any number of clients, by a script, with the checker watching. It does no I/O, so it serves sockets
// and in-memory runs alike.
#pragma once

#include <map>

#include "conversation/actor.h"
#include "host/exchange_log.h"
#include "host/expectation.h"
#include "host/outbox.h"
#include "host/played_client.h"
#include "host/press.h"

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
  bool reading(conversation::ConnectionId connection) const override;
  bool blocked_on_write(conversation::ConnectionId connection) const override;
  bool done() const override { return done_; }
  // Whether the script is waiting for a connection: to be accepted, or when it plays clients, to be made.
  bool accepting() const { return accepting_ && !done_; }
  const rules::Checker& checker() const { return checker_; }
  rules::Outcome outcome() const;

 private:
  // Our end of one connection.
  struct Line {
    conversation::ConnectionId id;
    Outbox outbox;
    std::optional<PlayedClient> client{};
    Time blocked_since = never;
    bool reading = true;
    bool writing = true;
    bool stalled = false;
    bool write_failed = false;
    bool left = false;  // the other side has hung up
  };
  struct Rounds {
    std::uint64_t left;
    Time until;
    std::optional<Press> press{};
  };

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

  bool plays_host() const { return script_.plays == wire::Sender::host; }
  void emit(const Line& line, conversation::EventKind kind, Bytes bytes = {}) {
    on({kind, shell_.now(), script_.plays, bytes, line.id});
  }
  void open_line(conversation::ConnectionId id);
  void shut(Line& line, conversation::Link::Direction direction);
  Outbox::Progress write(Line& line);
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

  // For playing clients, in session_clients.cpp.
  bool run(script::step::Connect connect);
  bool run(script::step::Turn turn);
  bool run(const script::step::Compose& compose);
  void answer_host();
  bool await_host(script::step::Awaited what);
  bool host_not_reading();
  void settle_with_host();

  const script::Script& script_;
  conversation::Shell& shell_;
  SessionOptions options_;
  ExchangeLog log_;
  rules::Checker checker_;
  std::map<conversation::ConnectionId, Line> lines_;
  Line no_line_;
  Line* line_ = &no_line_;  // the one that the script is acting on
  conversation::ConnectionId latest_ = 1;
  Line* heard_ = nullptr;  // the one whose event the checker is reading

  std::map<std::uint32_t, conversation::ConnectionId> clients_;  // each played client's latest connection
  std::uint32_t client_ = 1;
  std::uint32_t named_client_ = 1;
  ByteOrder next_order_ = native_order;
  bool turned_away_ = false;

  std::size_t next_step_ = 0;
  std::vector<Rounds> repeats_;
  bool joining_ = false;
  bool step_is_new_ = true;
  Time step_started_{};
  std::optional<Expectation> expectation_;
  Time last_request_{};
  std::uint64_t directories_at_barrier_ = 0;

  Time now_{};
  Time last_event_{};
  Time wake_time_ = never;
  std::size_t findings_told_ = 0;
  bool accepting_ = plays_host();
  bool client_left_ = false;
  bool done_ = false;
  bool limit_told_ = false;
};

}  // namespace pipespec::host
