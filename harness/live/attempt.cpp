#include "live/attempt.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>

#include "base/clock.h"
#include "base/text.h"
#include "live/farewell.h"
#include "live/loop.h"
#include "process/proc.h"
#include "process/program_watch.h"

namespace pipespec::live {

Symptoms symptoms_of(const rules::Finding& finding) {
  if (finding.level != rules::Level::must) return {};
  return {std::string(finding.rule->id) + (finding.ending ? ": it " + describe(*finding.ending) : "")};
}

Symptoms AttemptResult::symptoms() const {
  Symptoms symptoms;
  for (const rules::Finding& finding : outcome.findings) symptoms.merge(symptoms_of(finding));
  if (outcome.verdict != conversation::Verdict::inconclusive) return symptoms;
  if (!connected) return {"it did not connect"};
  if (!second_process.empty()) return {"a second process connected"};
  Symptom reason = outcome.reason.substr(outcome.reason.starts_with("line ") ? outcome.reason.find(": ") + 2 : 0);
  std::erase_if(reason, [](char c) { return c >= '0' && c <= '9'; });  // counts and times differ from run to run
  return {reason};
}

class Attempts::Attempt final : private Surroundings {
 public:
  Attempt(Attempts& owner, const script::Script& script, const AttemptOptions& options)
      : owner_(owner),
        options_(options),
        allows_huge_(script.allow_huge),
        start_timeout_(std::max(options.start_timeout, owner.options_.start_timeout)),
        session_(script, loop_, {.settings = owner.options_.settings, .observer = options.observer, .doubt = [this] {
                                   return program_->doubt(loop_.link(loop_.latest()).open());
                                 }}) {
    if (options.baseline != nullptr) probe_.emplace(conversation::Side::client, *options.baseline);
    if (owner.options_.command.empty()) return;
    session_.on({conversation::EventKind::started, started_});
    process_.emplace(*owner.spawner_, time_to_end_, owner.session_);
    if (owner.switchboard_) line_.emplace(*owner.switchboard_, *process_);
  }

  AttemptResult run() && {
    const base::Cancellation& cancellation =
        options_.cancellation != nullptr ? *options_.cancellation : owner_.cancellation_;
    loop_.run(session_, *this, cancellation);
    result_.outcome = session_.outcome();
    result_.worked = session_.checker().program().has_worked();
    (result_.connected ? result_.talked : result_.startup) = base::now() - started_ - result_.startup;
    if (!process_) return std::move(result_);
    if (result_.cut_short()) {
      result_.output = process_->output();
      result_.tried_input = process_->tried_input();
      result_.tried_network = process_->tried_network();
      if (line_) result_.stranger = owner_.switchboard_->stranger();
    }
    const bool ended = see_out(*process_, loop_, time_to_end_);
    if (owner_.manners_ == Manners::unknown) owner_.manners_ = ended ? Manners::ends : Manners::has_to_be_killed;
    return std::move(result_);
  }

 private:
  // A bound on the connections that we hold unanswered. The others wait in the listener's queue.
  static constexpr std::size_t most_unanswered = 32;

  void before_reading(Time now) override {
    if (process_) process_->update();
    accept();
    if (program_) result_.ending = program_->poll(now, loop_.link(loop_.latest()).open());
  }

  bool after_reading(Time now) override {
    if (!program_) await_connection(now);
    if (!program_) return false;
    if (result_.ending)
      session_.on({.kind = conversation::EventKind::ended,
                   .time = base::now(),
                   .connection = loop_.latest(),
                   .ending = *result_.ending});
    // It gets no answer, and what the first process then does could follow from that.
    if (!result_.second_process.empty())
      session_.stop(fmt::format("{} of the program connected too, and a case judges one", result_.second_process));
    watch_memory(now);
    if (probe_ && !session_.done())
      probe_->look(session_, loop_.latest(), program_->family(), program_->peer().pid(), program_->printed());
    if (options_.on_look) options_.on_look(program_->family());
    return program_->undecided_until() == never;
  }

  Time await(std::vector<pollfd>& descriptors) override {
    if (listening_ && unanswered().size() < most_unanswered) descriptors.push_back({entrance().get(), POLLIN, 0});
    if (process_) std::ranges::copy(process_->descriptors(), std::back_inserter(descriptors));
    if (!program_) return started_ + start_timeout_;
    descriptors.push_back(program_->descriptor());
    return std::min(program_->undecided_until(), next_memory_check_);
  }

  bool stop_listening() override {
    if (!process_ || line_) return false;
    listening_ = false;
    return shutdown(process_->listener().get(), SHUT_RD) == 0;
  }

  const base::FileDescriptor& entrance() const {
    if (line_) return line_->bell();
    return process_ ? process_->listener() : owner_.listener_;
  }
  std::deque<base::FileDescriptor>& unanswered() { return process_ ? unanswered_ : owner_.next_clients_; }

  // A connection that the script is not waiting for stays open and unanswered: closing it could kill a program.
  void accept() {
    // A client may have come back before the script began to wait for it.
    if (!unanswered().empty() &&
        (!program_ || (session_.accepting() && continues_conversation(process::peer_of(unanswered().front()))))) {
      attach(std::move(unanswered().front()));
      return unanswered().pop_front();
    }
    while (listening_ && unanswered().size() < most_unanswered) {
      auto socket = line_ ? line_->accept() : transport::accept_from(entrance());
      if (!socket) return;
      const bool wanted = (!program_ || continues_conversation(process::peer_of(*socket))) && session_.accepting();
      // One a turn, since the session has yet to hear of it, and still says that it is accepting.
      if (wanted) return attach(std::move(*socket));
      unanswered().push_back(std::move(*socket));
    }
  }

  // Whether it is the process that connected first, or has taken that one's place. Notes a second process if not.
  bool continues_conversation(pid_t caller) {
    const process::PeerProcess& first = program_->peer();
    if (caller == first.pid()) return true;
    const bool same_program = process_ || std::ranges::count(process::lineage_of(caller), first.pid()) != 0;
    if (same_program && !first.ended()) result_.second_process = process::process_text(caller);
    return same_program && first.ended();
  }

  void attach(base::FileDescriptor socket) {
    if (!program_) {
      program_.emplace(process_ ? &*process_ : nullptr, socket, owner_.options_.settings.survival());
      result_.connected = true;
      result_.startup = base::now() - started_;
    }
    loop_.attach(std::move(socket), conversation::Side::client);
  }

  void await_connection(Time now) {
    if (process_ && process_->all_ended()) {
      result_.ending = process_->endings().at(process_->pid());
      session_.stop(fmt::format("the client {} before it connected", describe(*result_.ending)));
    } else if (now >= started_ + start_timeout_) {
      session_.stop(fmt::format("no client connected to {} within {}", transport::default_socket_name,
                                base::duration_text(start_timeout_)));
    }
  }

  // In MiB, or 0. A program that believes a huge length could take the machine's memory, so it always has a limit.
  std::uint64_t memory_limit() {
    constexpr std::uint64_t headroom =
        std::uint64_t{4} * wire::max_body_size;  // for a few copies of the longest body there is
    if (owner_.options_.memory_limit != 0 || !allows_huge_) return owner_.options_.memory_limit;
    if (!session_.checker().status().huge_announced) held_before_huge_ = program_->family().memory();
    const auto control = options_.baseline != nullptr ? options_.baseline->get() : std::nullopt;
    const std::uint64_t own = control ? control->peak.of(conversation::Resource::memory) : 0;
    return (std::max(held_before_huge_, own) + headroom) >> 20;
  }

  void watch_memory(Time now) {
    constexpr Duration interval = std::chrono::milliseconds(10);  // a runaway takes some 20 MiB in that time
    if (now < next_memory_check_) return;
    const std::uint64_t limit = memory_limit();
    next_memory_check_ = limit != 0 ? now + interval : never;
    if (limit == 0 || !program_->family().holds_more_than(limit << 20)) return;
    session_.on({.kind = conversation::EventKind::outgrew,
                 .time = now,
                 .connection = loop_.latest(),
                 .amount = static_cast<std::int64_t>(limit)});
  }

  Attempts& owner_;
  const AttemptOptions& options_;
  bool allows_huge_;
  Duration start_timeout_;
  Duration time_to_end_ = owner_.time_to_end();
  Time started_ = base::now();
  Time next_memory_check_{};
  std::uint64_t held_before_huge_ = 0;
  bool listening_ = true;
  AttemptResult result_;
  Loop loop_;
  host::Session session_;
  std::deque<base::FileDescriptor> unanswered_;
  std::optional<ProgramProbe> probe_;
  std::optional<Switchboard::Line> line_;
  std::optional<process::Program> process_;  // after the sockets, so that the client has ended before they close
  std::optional<process::ProgramWatch> program_;
};

Attempts::Attempts(LiveOptions options, const base::Cancellation& cancellation)
    : options_(std::move(options)), cancellation_(cancellation) {
  if (options_.command.empty()) {
    listener_ = process::listen_as_host();
    return;
  }
  spawner_.emplace(options_.command, process::Launch{.isolate = options_.isolate, .listen = options_.isolate});
  if (!options_.isolate) switchboard_.emplace();
}

// One that ends when it is asked may first finish a job and flush. One that does not must not cost that in every case.
Duration Attempts::time_to_end() const {
  return manners_ == Manners::has_to_be_killed ? options_.settings.grace() / 5 : options_.settings.survival();
}

AttemptResult Attempts::make(const script::Script& script, const AttemptOptions& options) {
  if (cancelled()) return {.outcome = {.verdict = conversation::Verdict::inconclusive, .reason = "interrupted"}};
  return Attempt(*this, script, options).run();
}

}  // namespace pipespec::live
