#include "live/quiet_host.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/clock.h"
#include "base/text.h"
#include "live/controls.h"

namespace pipespec::live {
namespace {

using namespace std::chrono_literals;

// Measures the first run, and says when it has shown enough.
class FirstRunGauge {
 public:
  explicit FirstRunGauge(const LiveOptions& options) : options_(options) {}

  void look(process::Family& family) {
    constexpr std::uint64_t loading = 4 << 20;  // more growth than this, and it is still loading its model
    const Time now = base::now();
    if (now < last_look_ + 20ms) return;
    last_look_ = now;
    const process::Footprint footprint = process::footprint_of(family);
    if (first_look_ == never) std::tie(first_look_, first_cpu_) = std::pair(now, footprint.cpu);
    if (footprint.memory > settled_memory_ + loading)
      std::tie(grew_, settled_memory_) = std::pair(now, footprint.memory);
    first_run.memory = std::max(first_run.memory, footprint.memory);
    if (now > first_look_)
      first_run.cores = std::chrono::duration<double>(footprint.cpu - first_cpu_) / (now - first_look_);
  }

  // A capture is awaited so that a fault in all of them is known to be the program's own.
  bool enough(const rules::Status& status) const {
    const Duration talked = last_look_ - first_look_;
    if (last_look_ - grew_ < FirstRun::quiet_start) return talked > options_.settings.patience();
    return status.captures != 0 || talked > options_.settings.grace() * 2;
  }

  FirstRun first_run;

 private:
  const LiveOptions& options_;
  Time first_look_ = never;
  Time last_look_{};
  Time grew_{};
  Duration first_cpu_{};
  std::uint64_t settled_memory_ = 0;
};

std::string what_happened(const AttemptResult& result) {
  if (!result.connected) return result.outcome.reason;
  if (!result.ending)
    return fmt::format("the program is profiled in two processes: {} connected too", result.second_process);
  return fmt::format("the program {} by itself, {} after it connected to a host that asked for nothing",
                     describe(*result.ending), base::duration_text(result.talked));
}

std::vector<std::string> remedies(const AttemptResult& result, const LiveOptions& options, bool connected_before) {
  if (result.connected && !result.ending)
    return {"A case judges one process, so the other would go untested. Turn profiling on in one at a time."};
  std::vector<std::string> remedies;
  if (result.tried_network)
    remedies.emplace_back("It tried to use the network, and has none in its namespace: --no-isolation gives it yours.");
  if (result.tried_input) {
    remedies.push_back(
        fmt::format("It read its standard input, which is empty. Give it some, or one that stays open: -- {}",
                    base::shell_command(std::array<std::string, 3>{
                        "sh", "-c", "sleep infinity | " + base::shell_command(options.command)})));
  }
  if (!result.connected && !result.stranger.empty()) {
    remedies.push_back(fmt::format(
        "Only {} connected, which the command did not start. If that is your program, use --listen.", result.stranger));
  }
  if (result.connected) {
    remedies.emplace_back("It must work until it is stopped: keep it running longer, in a loop of inferences say.");
  } else if (connected_before) {
    remedies.emplace_back(
        "It did connect before, so an earlier copy may have left a lock file. Have it remove that on SIGTERM, or start "
        "it from a script that does.");
  } else {
    remedies.emplace_back(
        result.ending ? "Is its profiling enabled?"
                      : "If it is slow to start, --start-timeout waits longer. Or is its profiling not enabled?");
  }
  return remedies;
}

}  // namespace

script::Script only_sleeping(Duration length, bool acknowledge) {
  return *script::parse_script(fmt::format("{}sleep {}\n", acknowledge ? "" : "handshake manual\n", length / 1us));
}

std::string explain(const AttemptResult& result, const LiveOptions& options, bool connected_before) {
  constexpr std::size_t lines_shown = 8;
  std::string text = what_happened(result);
  const std::vector<std::string> lines = base::printable_lines(result.output);
  for (const std::string& line : std::span(lines).last(std::min(lines.size(), lines_shown))) text += "\n    | " + line;
  for (const std::string& remedy : remedies(result, options, connected_before)) text += "\n  " + remedy;
  return text;
}

FirstRun QuietHost::first_run() {
  const LiveOptions& options = attempts_.options();
  FirstRunGauge gauge(options);
  const auto on_turn = [&](host::Session& session) {
    if (gauge.enough(session.checker().status())) session.stop("the first run is over");
  };
  const AttemptResult result =
      attempts_.make(harmless_script(FirstRun::quiet_start, true, options.settings.patience()),
                     {.observer = {.on_turn = on_turn}, .on_look = std::bind_front(&FirstRunGauge::look, &gauge)});
  if (!result.connected && !attempts_.cancelled()) throw process::CannotRun(explain(result, options, false));
  startup_ = result.startup;
  check(result);
  FirstRun seen = gauge.first_run;
  seen.startup = result.startup;
  seen.takes_selections = result.outcome.client && result.outcome.client->lists(wire::PacketType::periodic_selection);
  if (result.outcome.verdict == conversation::Verdict::fail) seen.symptoms = result.symptoms();
  return seen;
}

void QuietHost::check(const AttemptResult& result) {
  // Among other copies it was slower to start, so by itself it talks for longer before its time is up.
  const Duration life = result.connected ? result.talked + std::max(result.startup - startup_, Duration{}) : Duration{};
  if (!result.cut_short() || (result.connected && life < known_life_)) return;
  const Duration length = life + std::max(life / 4, attempts_.options().settings.grace());
  const AttemptResult quiet = attempts_.make(only_sleeping(length, true));
  if (attempts_.cancelled()) return;
  if (!quiet.cut_short()) {
    known_life_ = std::max(known_life_, length);
  } else if (quiet.connected && quiet.ending && !ends_by_itself(quiet)) {
    known_life_ = Duration::max();
  } else if (!attempts_.cancelled()) {
    throw process::CannotRun(explain(quiet, attempts_.options(), true));
  }
}

// False where the cases have something to say: the ack may be what kills it, or it lives long enough for most of them.
bool QuietHost::ends_by_itself(const AttemptResult& quiet) {
  const rules::Settings& settings = attempts_.options().settings;
  const auto other_fault = [](const rules::Finding& one) { return one.level == rules::Level::must && !one.ending; };
  if (std::ranges::any_of(quiet.outcome.findings, other_fault)) return false;
  if (!quiet.ending->is_death()) return quiet.talked < 2 * settings.patience();
  constexpr int first_signal_status = 128;  // as a shell passes on a signal
  const bool exited = quiet.ending->status.value_or(first_signal_status) < first_signal_status;
  if (exited && (quiet.tried_input || quiet.tried_network)) return true;
  // It may wait some seconds for the ack before it goes on without one.
  const AttemptResult unanswered = attempts_.make(only_sleeping(quiet.talked + settings.patience(), false));
  return unanswered.ending && describe(*unanswered.ending) == describe(*quiet.ending);
}

}  // namespace pipespec::live
