#include "runner/relay.h"

#include <fmt/format.h>
#include <unistd.h>

#include <list>

#include "base/output_file.h"
#include "base/text.h"
#include "process/program.h"
#include "runner/relayed_pair.h"

namespace pipespec::runner {
namespace {

using conversation::ConnectionId;

// A connection would tell a host of a client that is not there, and gatord takes no other while one is silent.
void require_host(const std::string& name) {
  const auto free = transport::listen_on(name);
  if (!free && free.error() == std::errc::address_in_use) return;
  if (!free) process::throw_cannot_listen(free.error(), name);
  throw process::CannotRun(fmt::format("no host is listening on {}; start gatord or `pipespec host` first", name));
}

auto pair_in(auto& pairs, ConnectionId link) {
  return std::ranges::find_if(pairs, [&](const RelayedPair& pair) { return pair.side_of(link).has_value(); });
}

class Relay final : private conversation::Actor, private live::Surroundings {
 public:
  Relay(const RelayOptions& options, Console& console)
      : options_(options),
        console_(console),
        program_(options.command, {.isolate = true,
                                   .listen = true,
                                   .output = STDOUT_FILENO,
                                   .errors = STDERR_FILENO,
                                   .time_to_end = options.settings.survival()}) {}

  void run(const base::Cancellation& cancellation) {
    loop_.run(*this, *this, cancellation);
    // It may send its last packets as it ends.
    loop_.run(*this, *this, base::Cancellation());
  }

  // Why the run shows less than it was meant to. Empty if there is no such reason.
  std::string doubt() const {
    const conversation::Ending ending = this->ending();
    if (!trouble_.empty()) return trouble_;
    if (console_.connections == 0) return "the program never connected; is its profiling enabled?";
    if (!ending.signal.empty() && !interrupted_) return "the program did not end by itself";
    return unjudged_ == 0 ? "" : base::counted(unjudged_, "connection") + " had none";
  }
  conversation::Ending ending() const {
    const auto found = program_.endings().find(program_.pid());
    return found != program_.endings().end() ? found->second : conversation::Ending{};
  }

 private:
  Time await(std::vector<pollfd>& descriptors) override {
    if (!waiting_) descriptors.push_back({program_.listener().get(), POLLIN, 0});
    if (!program_.all_ended()) std::ranges::copy(program_.descriptors(), std::back_inserter(descriptors));
    return waiting_ ? loop_.now() + live::SocketLink::reading_interval : never;
  }

  void before_reading(Time) override {
    program_.update();
    // Before the last connections are taken, so that none is missed.
    over_ = program_.all_ended() || (program_.endings().contains(program_.pid()) && console_.connections != 0);
    while (true) {
      if (!waiting_) {
        auto client = transport::accept_from(program_.listener());
        if (!client) return;
        waiting_ = std::move(*client);
      }
      auto host = transport::connect_to(options_.name);
      // The host's queue is full.
      if (!host && host.error() == std::errc::operation_would_block && !program_.all_ended()) return;
      if (host && is_trusted(*host, options_.trusted)) {
        pairs_.emplace_back(loop_, console_, options_.settings, console_.start, std::move(waiting_), std::move(*host));
        continue;
      }
      trouble_ = host ? "the host is another user's, so it was sent nothing; --trust-any-user allows it"
                      : "cannot connect to the host: " + host.error().message();
      // Unanswered and not closed, since that could kill the program.
      unanswered_.push_back(std::move(waiting_));
    }
  }

  void on(conversation::Event event) override {
    const auto pair = pair_in(pairs_, event.connection);
    pair->on(std::move(event));
  }

  void advance(Time now) override {
    for (RelayedPair& pair : pairs_) pair.advance(now);
    pairs_.remove_if([&](const RelayedPair& pair) {
      unjudged_ += pair.done() && pair.verdict() == conversation::Verdict::inconclusive ? 1 : 0;
      return pair.done();
    });
  }

  void stop(std::string_view) override {
    interrupted_ = true;
    program_.ask_to_end();
  }

  Time wake_time() const override {
    Time first = never;
    for (const RelayedPair& pair : pairs_) first = std::min(first, pair.wake_time());
    return first;
  }
  bool reading(ConnectionId link) const override {
    const auto pair = pair_in(pairs_, link);
    return pair->reading(*pair->side_of(link));
  }
  bool blocked_on_write(ConnectionId link) const override {
    const auto pair = pair_in(pairs_, link);
    return pair->blocked_on_write(*pair->side_of(link));
  }
  bool done() const override { return over_ && pairs_.empty() && !waiting_; }

  const RelayOptions& options_;
  Console& console_;
  live::Loop loop_;
  std::list<RelayedPair> pairs_;
  base::FileDescriptor waiting_;  // a client for which the host has no room yet
  std::vector<base::FileDescriptor> unanswered_;
  std::string trouble_;
  std::size_t unjudged_ = 0;
  bool interrupted_ = false;
  bool over_ = false;
  process::Program program_;  // after the sockets, so that it has ended before they close
};

}  // namespace

report::ExitStatus run_relay(const RelayOptions& options, const print::Output::Sink& out,
                             const base::Cancellation& cancellation) {
  require_host(options.name);
  if (const std::error_code error = process::probe_isolation()) {
    throw process::CannotRun(
        fmt::format("namespaces are not allowed here ({}), and without one the client would go straight to the host",
                    error.message()));
  }
  if (!options.record_directory.empty()) base::make_output_directory(options.record_directory);
  Console console{print::Output(out), options.verbose ? std::optional(print::Conversation::Style::text) : std::nullopt,
                  options.record_directory, options.settings.timeout_scale};
  Relay relay(options, console);
  relay.run(cancellation);
  out(fmt::format("the program {} after {}; {} broke a must rule\n", describe(relay.ending()),
                  base::counted(console.connections, "connection"), console.failed));
  if (console.failed != 0) return report::ExitStatus::broken;
  const std::string doubt = relay.doubt();
  if (!doubt.empty()) out("no verdict: " + doubt + '\n');
  return doubt.empty() ? report::ExitStatus::kept : report::ExitStatus::no_verdict;
}

}  // namespace pipespec::runner
