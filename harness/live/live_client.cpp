#include "live/live_client.h"

#include "base/clock.h"
#include "base/text.h"
#include "live/loop.h"
#include "process/isolation.h"
#include "process/program_watch.h"
#include "rules/findings.h"

namespace pipespec::live {

// One script against one client.
class LiveClient::Attempt final : private Surroundings {
 public:
  Attempt(LiveClient& owner, const script::Script& script, const host::Observer& observer, Duration start_timeout)
      : owner_(owner),
        start_timeout_(start_timeout),
        session_(script, loop_, {.settings = owner.options_.settings, .observer = observer, .doubt = [this] {
                                   return program_->doubt(loop_.link(loop_.latest()).open());
                                 }}) {
    if (owner.options_.command.empty()) return;
    session_.on({conversation::EventKind::started, started_});
    process_.emplace(owner.options_.command, owner.options_.isolate);
  }

  rules::Outcome run() {
    loop_.run(session_, *this, owner_.cancellation_);
    return session_.outcome();
  }

  bool connected() const { return program_.has_value(); }

 private:
  void before_reading(Time now) override {
    if (process_) process_->update();
    accept();
    if (program_) ending_ = program_->poll(now, loop_.link(loop_.latest()).open());
  }

  bool after_reading(Time now) override {
    if (!program_) await_connection(now);
    if (!program_) return false;
    if (ending_)
      session_.on({.kind = conversation::EventKind::ended,
                   .time = base::now(),
                   .connection = loop_.latest(),
                   .ending = std::move(*ending_)});
    watch_memory(now);
    return program_->undecided_until() == never;
  }

  const base::FileDescriptor& listener() const { return process_ ? process_->listener() : owner_.listener_; }

  // A connection that the script is not waiting for stays open and unanswered: closing it could kill a program.
  void accept() {
    auto& others = process_ ? unanswered_ : owner_.next_clients_;
    if (!process_ && !program_ && !others.empty()) {
      attach(std::move(others.front()));
      others.pop_front();
    }
    while (listener() && others.size() < 32) {
      auto socket = transport::accept_from(listener());
      if (!socket) return;
      const bool wanted =
          session_.accepting() && (!program_ || process::PeerProcess(*socket).pid() == program_->peer().pid());
      wanted ? attach(std::move(*socket)) : others.push_back(std::move(*socket));
    }
  }

  void attach(base::FileDescriptor socket) {
    if (!program_) program_.emplace(process_ ? &*process_ : nullptr, socket, owner_.options_.settings.survival());
    owner_.set_trust(Trust::connects);
    loop_.attach(std::move(socket), conversation::Side::client);
  }

  void await_connection(Time now) {
    const bool gone = process_ && process_->all_ended();
    if (!gone && now < started_ + start_timeout_) return;
    std::string reason =
        gone
            ? fmt::format("the client {} before it connected; is its profiling enabled?",
                          describe(process_->endings().at(process_->pid())))
            : fmt::format("no client connected to {} within {}; is its profiling enabled? --start-timeout waits longer",
                          transport::default_socket_name, base::duration_text(start_timeout_));
    const std::vector<std::string> lines = base::printable_lines(process_ ? process_->output() : "");
    for (const std::string& line : std::span(lines).last(std::min<std::size_t>(lines.size(), 8)))
      reason += "\n    | " + line;
    session_.stop(reason);
  }

  void watch_memory(Time now) {
    const std::uint64_t limit = owner_.options_.memory_limit;
    if (limit == 0 || now < next_memory_check_) return;
    next_memory_check_ = now + std::chrono::milliseconds(10);
    if (program_->family().holds_more_than(limit << 20)) {
      session_.on({.kind = conversation::EventKind::outgrew,
                   .time = now,
                   .connection = loop_.latest(),
                   .amount = static_cast<std::int64_t>(limit)});
    }
  }

  Time await(std::vector<pollfd>& descriptors) override {
    if ((process_ ? unanswered_ : owner_.next_clients_).size() < 32)
      descriptors.push_back({listener().get(), POLLIN, 0});
    if (process_) std::ranges::copy(process_->descriptors(), std::back_inserter(descriptors));
    if (!program_) return started_ + start_timeout_;
    descriptors.push_back(program_->descriptor());
    return program_->undecided_until();
  }

  LiveClient& owner_;

  Duration start_timeout_;
  Time started_ = base::now();
  Time next_memory_check_{};
  Loop loop_;
  host::Session session_;
  std::optional<conversation::Ending> ending_;
  std::deque<base::FileDescriptor> unanswered_;
  std::optional<process::ClientProcess> process_;  // after the sockets, so that the client is killed before they close
  std::optional<process::ProgramWatch> program_;
};

LiveClient::LiveClient(LiveOptions options, const base::Cancellation& cancellation)
    : options_(std::move(options)), cancellation_(cancellation) {
  if (options_.command.empty()) listener_ = process::listen_as_host();
}

rules::Outcome LiveClient::run(const script::Script& script, const host::Observer& observer) {
  const bool first = wait_for_turn();
  try {
    // The command is known to work by now, and its starts share the machine, so they get longer.
    const bool side_by_side = !first && options_.isolate && !options_.command.empty();
    Attempt attempt(*this, script, observer, options_.start_timeout * (side_by_side ? 4 : 1));
    rules::Outcome outcome = attempt.run();
    if (!attempt.connected() && (first || options_.command.empty()) && !cancellation_.requested())
      throw process::CannotRun(outcome.reason);
    if (first && !attempt.connected()) set_trust(Trust::untried);
    return outcome;
  } catch (const std::exception& error) {
    const std::scoped_lock lock(mutex_);
    if (failure_.empty()) failure_ = error.what();
    trust_changed_.notify_all();
    throw;
  }
}

bool LiveClient::wait_for_turn() {
  std::unique_lock lock(mutex_);
  trust_changed_.wait(lock, [&] { return trust_ != Trust::trying || !failure_.empty(); });
  if (!failure_.empty()) throw process::CannotRun(failure_);
  if (trust_ == Trust::connects) return false;
  trust_ = Trust::trying;
  return true;
}

void LiveClient::set_trust(Trust trust) {
  const std::scoped_lock lock(mutex_);
  trust_ = trust;
  trust_changed_.notify_all();
}

bool can_isolate(bool wanted) {
  const std::error_code error = wanted ? process::probe_isolation() : std::error_code();
  if (error)
    fmt::print(stderr, "pipespec: namespaces are not allowed here ({}), so cases run one at a time\n", error.message());
  return wanted && !error;
}

}  // namespace pipespec::live
