#include "live/live_client.h"

#include "base/clock.h"
#include "base/text.h"
#include "live/socket_session.h"
#include "process/isolation.h"
#include "process/program_watch.h"
#include "rules/findings.h"

namespace pipespec::live {

// One script against one client.
class LiveClient::Attempt {
 public:
  Attempt(LiveClient& owner, const script::Script& script, const LiveHooks& hooks, Duration start_timeout)
      : owner_(owner),
        hooks_(hooks),
        start_timeout_(start_timeout),
        link_(script, {.settings = owner.options_.settings, .on_event = hooks.on_event}) {
    if (owner.options_.command.empty()) return;
    session().on({conversation::EventKind::started, started_});
    process_.emplace(owner.options_.command, owner.options_.isolate);
  }

  rules::Outcome run() {
    while (!session().done()) {
      // Taken before anything is read, so that all that had arrived by then has been seen when deadlines are judged.
      const Time now = base::now();
      if (owner_.cancellation_.requested()) session().stop("interrupted");
      if (process_) process_->update();
      accept();
      program_ ? converse(now) : await_connection(now);
      if (!session().done()) wait();
    }
    rules::Outcome outcome = session().outcome();
    if (outcome.verdict == conversation::Verdict::pass && stays_stopped()) {
      outcome.verdict = conversation::Verdict::inconclusive;
      outcome.reason = "the program is stopped by a signal, so it is not known to have survived";
    }
    return outcome;
  }

  bool connected() const { return program_.has_value(); }

 private:
  host::Session& session() { return link_.session(); }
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
          session().accepting() && (!program_ || process::PeerProcess(*socket).pid() == program_->peer().pid());
      wanted ? attach(std::move(*socket)) : others.push_back(std::move(*socket));
    }
  }

  void attach(base::FileDescriptor socket) {
    if (!program_) program_.emplace(process_ ? &*process_ : nullptr, socket, owner_.options_.settings.survival());
    owner_.set_trust(Trust::connects);
    link_.attach(std::move(socket));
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
    session().stop(reason);
  }

  void converse(Time now) {
    auto ending = program_->poll(now, link_.open());
    link_.receive();
    if (ending)
      session().on({.kind = conversation::EventKind::ended, .time = base::now(), .ending = std::move(*ending)});
    watch_memory(now);
    if (hooks_.on_tick && !session().done()) hooks_.on_tick(session(), program_->peer().pid());
    if (program_->undecided_until() == never) session().advance(now);
  }

  void watch_memory(Time now) {
    const std::uint64_t limit = owner_.options_.memory_limit;
    if (limit == 0 || now < next_memory_check_) return;
    next_memory_check_ = now + std::chrono::milliseconds(10);
    if (const auto stat = process::stat_of(program_->peer().pid()); stat && stat->resident_bytes >> 20 >= limit) {
      session().on({.kind = conversation::EventKind::outgrew, .time = now, .mebibytes = limit});
    }
  }

  void wait() {
    constexpr pollfd nothing{-1, 0, 0};
    const bool room = (process_ ? unanswered_ : owner_.next_clients_).size() < 32;
    const auto from_process = process_ ? process_->descriptors() : std::array{nothing, nothing};
    std::array waits{owner_.cancellation_.descriptor(),
                     link_.interest(),
                     room ? pollfd{listener().get(), POLLIN, 0} : nothing,
                     program_ ? program_->descriptor() : nothing,
                     from_process[0],
                     from_process[1]};
    Time wake = started_ + start_timeout_;
    if (program_) wake = program_->undecided_until() != never ? program_->undecided_until() : session().wake_time();
    const Duration longest = std::chrono::milliseconds(hooks_.on_tick || owner_.options_.memory_limit != 0 ? 50 : 1000);
    base::wait_for(waits, std::clamp(wake - base::now(), Duration{}, longest));
  }

  bool stays_stopped() const {
    const Time end = base::now() + owner_.options_.settings.patience();
    for (auto stat = process::stat_of(program_->peer().pid()); stat && stat->state == 'T';
         stat = process::stat_of(program_->peer().pid())) {
      pollfd cancelled = owner_.cancellation_.descriptor();
      if (base::now() > end || base::wait_for({&cancelled, 1}, std::chrono::milliseconds(5))) return true;
    }
    return false;
  }

  LiveClient& owner_;
  const LiveHooks& hooks_;
  Duration start_timeout_;
  Time started_ = base::now();
  Time next_memory_check_{};
  SocketSession link_;
  std::deque<base::FileDescriptor> unanswered_;
  std::optional<process::ClientProcess> process_;  // after the sockets, so that the client is killed before they close
  std::optional<process::ProgramWatch> program_;
};

LiveClient::LiveClient(LiveOptions options, const base::Cancellation& cancellation)
    : options_(std::move(options)), cancellation_(cancellation) {
  if (options_.command.empty()) listener_ = process::listen_as_host();
}

rules::Outcome LiveClient::run(const script::Script& script, const LiveHooks& hooks) {
  const bool first = wait_for_turn();
  try {
    // The command is known to work by now, and its starts share the machine, so they get longer.
    const bool side_by_side = !first && options_.isolate && !options_.command.empty();
    Attempt attempt(*this, script, hooks, options_.start_timeout * (side_by_side ? 4 : 1));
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
