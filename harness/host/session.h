// Runs one script against one client, with the checker watching. It does no I/O: a shell feeds it what happens,
// and it acts through a Link. The same session serves sockets and in-memory runs.
#pragma once

#include "conversation/verdict.h"
#include "host/exchange_log.h"
#include "host/expectation.h"
#include "host/outbox.h"

namespace pipespec::host {

struct SessionOptions {
  rules::Settings settings{};
  // As a mock host does: go on past a failed wait, and listen after the last command until the client leaves.
  bool keep_listening = false;
  std::function<void(const conversation::Event&)> on_event{};  // every event that the checker sees, for a transcript
  rules::Checker::PacketListener on_packet{};
  std::function<void(const rules::Finding&)> on_finding{};       // the first of each rule
  std::function<void(const std::string&)> on_command_skipped{};  // only with keep_listening
};

class Session {
 public:
  // The script and the link must outlive the session.
  Session(const script::Script& script, conversation::Link& link, SessionOptions options = {});

  // What the shell saw: started, connected, client_bytes, client_hung_up, outgrew or ended.
  void on(conversation::Event event);
  // Runs the script as far as it can. All that had arrived by `now` must have been passed to on(): then a late shell
  // cannot make a client look silent.
  void advance(Time now);
  // Ends the session early. With a reason, it is inconclusive unless it has already failed.
  void stop(std::string reason = {});

  // What the shell should wait for before it calls advance() again.
  Time wake_time() const { return std::min(wake_time_, checker_.deadline()); }
  bool accepting() const { return accepting_ && !done_; }
  bool reading() const { return reading_ && !checker_.status().stalled; }
  bool blocked_on_write() const { return blocked_since_ != never; }

  bool done() const { return done_; }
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

  void emit(conversation::EventKind kind, Bytes bytes = {}) { on({kind, link_.now(), bytes}); }
  bool flush();
  bool write_stuck();
  bool reconnect();
  bool over(const WaitState& state);
  bool give_up(conversation::Verdict verdict, const std::string& reason);
  void settle();
  void finish();

  const script::Script& script_;
  conversation::Link& link_;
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
  conversation::Verdict verdict_ = conversation::Verdict::pass;
  std::string reason_;
  std::optional<wire::Metadata> client_;
};

}  // namespace pipespec::host
