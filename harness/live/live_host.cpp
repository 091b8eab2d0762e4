#include "live/live_host.h"

#include <fmt/format.h>

#include "base/clock.h"
#include "base/text.h"
#include "live/loop.h"
#include "rules/host_watch.h"

namespace pipespec::live {
namespace {

using conversation::EventKind;
using conversation::Side;

// What clients may cost a host, over what it held when it began to listen. gatord takes about 30 bytes for each byte of
// a large directory, and a process for each client takes a few MiB in an interpreted language.
constexpr std::uint64_t memory_to_spare = 100 << 20;
constexpr std::uint64_t memory_for_a_byte = 64;
constexpr std::uint64_t memory_for_a_connection = 4 << 20;

std::string last_lines(const std::string& output) {
  constexpr std::size_t shown = 8;
  const std::vector<std::string> lines = base::printable_lines(output);
  std::string text;
  for (const std::string& line : std::span(lines).last(std::min(lines.size(), shown))) text += "\n    | " + line;
  return text;
}

// A host may put itself in the background, and a process that serves one client may die with that client.
std::optional<conversation::Ending> ending_of_host(process::Program& program) {
  const auto& endings = program.endings();
  auto found = endings.find(program.pid());
  if (found == endings.end() || !(found->second.is_death() || program.all_ended())) return std::nullopt;
  if (!found->second.is_death()) {
    const auto death = std::ranges::find_if(endings, [](const auto& entry) { return entry.second.is_death(); });
    if (death != endings.end()) found = death;
  }
  conversation::Ending ending = found->second;
  ending.output = program.output();
  return ending;
}

script::Script quiet_client(Duration length) {
  script::Script script = script::parse_script("play client\nhello\ndirectory 0").value();
  script.steps.push_back({script.steps.back().line, script::step::Sleep{length}});
  return script;
}

}  // namespace

// One script against one copy of the host.
class LiveHost::Visit final : private Surroundings {
 public:
  Visit(LiveHost& owner, const script::Script& script, host::Observer observer, bool sampled)
      : owner_(owner), starting_(&owner.starts_), session_(script, loop_, session_options(std::move(observer))) {
    if (sampled) probe_.emplace(Side::host, owner.control_.baseline());
    owner.starts_.acquire();
    started_ = base::now();
    session_.on({EventKind::started, started_, Side::host});
    program_.emplace(owner.options_.command,
                     process::Launch{.isolate = owner.options_.isolate, .descriptors = script.descriptors});
  }

  rules::Outcome run(const base::Cancellation& cancellation) {
    loop_.run(session_, *this, cancellation);
    return session_.outcome();
  }

  bool connected() const { return loop_.latest() != 0; }

 private:
  struct Release {
    void operator()(std::counting_semaphore<>* starts) const { starts->release(); }
  };

  host::SessionOptions session_options(host::Observer observer) {
    observer.on_event = [this, also = std::move(observer.on_event)](const conversation::Event& event) {
      if (event.kind == EventKind::bytes && event.side == Side::client) sent_ += event.bytes.size();
      if (also) also(event);
    };
    return {.settings = owner_.options_.settings, .observer = std::move(observer)};
  }

  void before_reading(Time) override {
    program_->update();
    ending_ = ending_of_host(*program_);
    if (!session_.accepting() || ending_) return;
    auto socket = program_->connect();
    if (!socket) {
      // A host whose queue is full, or that does not listen, may yet do better. Anything else is our own trouble.
      const std::error_code error = socket.error();
      if (error != std::errc::connection_refused && error != std::errc::operation_would_block)
        session_.stop("pipespec could not make a connection: " + error.message());
      return;
    }
    if (!connected()) memory_at_first_ = program_->family().memory();
    starting_.reset();
    loop_.attach(std::move(*socket), Side::host);
  }

  bool after_reading(Time now) override {
    if (!connected()) return await_listener(now);
    if (ending_) {
      tell_end(now);
    } else {
      watch_memory(now);
      // What a host does with more clients than it can hold shows once they have left.
      if (probe_ && !session_.done() && !session_.checker().host()->crowded())
        probe_->look(session_, loop_.latest(), program_->family(), program_->pid(), program_->printed());
    }
    return true;
  }

  // Returns whether the script may go on.
  bool await_listener(Time now) {
    const Duration timeout = owner_.options_.start_timeout;
    if (ending_) {
      session_.stop(fmt::format("the host {} before it listened{}", describe(*ending_), last_lines(ending_->output)));
    } else if (now >= started_ + timeout && session_.accepting()) {
      session_.stop(
          fmt::format("the host did not listen on {} within {}; the name is padded with zeros to 108 bytes, "
                      "and --start-timeout waits longer{}",
                      transport::default_socket_name, base::duration_text(timeout), last_lines(program_->output())));
    }
    return !session_.accepting();
  }

  void tell_end(Time now) {
    program_.reset();
    owner_.check_that_it_lives_alone(now - started_);
    session_.on(
        {.kind = EventKind::ended, .time = now, .side = Side::host, .connection = loop_.latest(), .ending = *ending_});
  }

  void watch_memory(Time now) {
    constexpr Duration interval = std::chrono::milliseconds(40);  // a runaway takes some 80 MiB in that time
    constexpr int rests_per_look = 10;                            // a look at hundreds of processes is dear
    if (now < next_memory_check_) return;
    const std::uint64_t in_proportion =
        memory_at_first_ + memory_to_spare + (memory_for_a_byte * sent_) + (memory_for_a_connection * loop_.latest());
    const std::uint64_t mebibytes =
        owner_.options_.memory_limit != 0 ? owner_.options_.memory_limit : in_proportion >> 20;
    const Time cpu_before = base::now(CLOCK_THREAD_CPUTIME_ID);
    const bool outgrew = program_->family().holds_more_than(mebibytes << 20);
    next_memory_check_ = now + std::max(interval, (base::now(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * rests_per_look);
    if (outgrew)
      session_.on({EventKind::outgrew, now, Side::host, {}, loop_.latest(), static_cast<std::int64_t>(mebibytes)});
  }

  Time await(std::vector<pollfd>& descriptors) override {
    constexpr Duration next_try = std::chrono::milliseconds(5);
    std::ranges::copy(program_->descriptors(), std::back_inserter(descriptors));
    return base::now() + (connected() ? SocketLink::reading_interval : next_try);
  }

  LiveHost& owner_;
  std::unique_ptr<std::counting_semaphore<>, Release> starting_;
  Time started_{};
  Time next_memory_check_{};
  std::uint64_t memory_at_first_ = 0;
  std::uint64_t sent_ = 0;
  std::optional<conversation::Ending> ending_;
  Loop loop_;
  host::Session session_;
  std::optional<ProgramProbe> probe_;
  std::optional<process::Program> program_;  // after the sockets, so that the host has ended before they close
};

LiveHost::LiveHost(LiveOptions options, const base::Cancellation& cancellation)
    : options_(std::move(options)),
      cancellation_(cancellation),
      control_([this](Duration length, const host::Observer& observer, const base::Cancellation* own) {
        const script::Script script = quiet_client(length);
        Visit(*this, script, observer, true).run(own != nullptr ? *own : cancellation_);
      }) {
  // Taking the name for a moment shows that it is free, and unlike a connection it tells a real host nothing.
  if (!options_.isolate) process::listen_as_host();
}

rules::Outcome LiveHost::run(const script::Script& script, const host::Observer& observer) {
  meet_program();
  if (cancellation_.requested()) return {.verdict = conversation::Verdict::inconclusive, .reason = "interrupted"};
  std::unique_lock turn(turn_mutex_, std::defer_lock);
  if (!side_by_side_) turn.lock();
  const bool sampled = watches_program(script);
  if (sampled) side_by_side_ ? control_.run_beside() : control_.run_alone(settings().soak + settings().patience());
  return Visit(*this, script, observer, sampled).run(cancellation_);
}

// Until one copy has listened only one is started, so a wrong command fails once and not many times over.
void LiveHost::meet_program() {
  const std::scoped_lock lock(first_run_mutex_);
  if (!std::exchange(met_, true)) {
    try {
      side_by_side_ = copies_can_share();
      if (side_by_side_) start_lone_copy();
    } catch (const process::CannotRun& error) {
      given_up_ = error.what();
    }
  }
  if (!given_up_.empty()) throw process::CannotRun(given_up_);
}

// A host may hold a lock file or a device, so that a second copy does not start.
bool LiveHost::copies_can_share() {
  const script::Script knock = script::parse_script("play client\nconnect").value();
  const host::Observer until_connected{.on_turn = [](host::Session& session) {
    if (session.checker().host()->service(1).open) session.stop("");
  }};
  Visit first(*this, knock, until_connected, false);
  const std::string reason = first.run(cancellation_).reason;
  if (!first.connected()) throw process::CannotRun(reason);
  if (!options_.isolate || options_.one_at_a_time) return false;
  Visit second(*this, knock, until_connected, false);
  second.run(cancellation_);
  if (!second.connected() && !cancellation_.requested())
    fmt::print(stderr,
               "pipespec: a second copy of the host does not listen beside the first, so cases run one at a time\n");
  return second.connected();
}

void LiveHost::start_lone_copy() {
  lone_.reset();
  lone_since_ = base::now();
  lone_.emplace(options_.command, process::Launch{.isolate = options_.isolate});
}

void LiveHost::check_that_it_lives_alone(Duration age) {
  const Duration needed = age + (age / 4) + options_.settings.grace();
  const std::scoped_lock lock(lone_mutex_);
  if (needed <= known_life_) return;
  if (lone_) lone_->update();
  // One that ended while nobody looked may have lived long enough.
  if (!lone_ || ending_of_host(*lone_)) start_lone_copy();
  for (Time now = base::now(); !cancellation_.requested(); now = base::now()) {
    lone_->update();
    if (const auto ending = ending_of_host(*lone_)) {
      throw process::CannotRun(fmt::format("with no client at all, the host {} after {}; keep it running{}",
                                           describe(*ending), base::duration_text(now - lone_since_),
                                           last_lines(ending->output)));
    }
    known_life_ = std::max(known_life_, now - lone_since_);
    if (needed <= known_life_) break;
    auto descriptors = lone_->descriptors();
    base::wait_for(descriptors, SocketLink::reading_interval);
  }
  if (!side_by_side_) lone_.reset();
}

}  // namespace pipespec::live
