// The flags that say how to start a client or a host, for `certify` and `fuzz`.
#pragma once

#include <fmt/format.h>

#include "cli/command.h"
#include "live/live_client.h"

namespace pipespec::cli {

struct ClientFlags {
  std::vector<std::string> command;
  bool host = false;  // the program is one
  bool no_isolation = false;
  double start_timeout = 0;  // 0: not given
  double timeout_scale = 1;
  double soak = 0;                 // 0: not given
  std::uint64_t memory_limit = 0;  // a command may set its own default before add_to()

  // Those for starting any program.
  void add_launch_flags(CLI::App& app) {
    app.add_option("PROGRAM", command, "The program to start, with its arguments, after --");
    app.add_flag("--no-isolation", no_isolation, "Use no namespaces, for a client that needs the network");
    app.add_option("--start-timeout", start_timeout,
                   "How long it may take to connect, and to begin its work (default: 10)")
        ->option_text("SECONDS")
        ->check(seconds_up_to_a_day());
    app.add_option(
           "--memory-limit", memory_limit,
           fmt::format("Stop and report a client that holds more than this; 0 sets none of your own (default: {})",
                       memory_limit))
        ->option_text("MiB")
        ->check(CLI::Range(0, 1 << 30));
    add_timeout_scale(app, timeout_scale);
  }

  void add_to(CLI::App& app) {
    add_launch_flags(app);
    app.add_flag("--host", host, "The program is a host: wait until it listens, and play its clients");
    app.add_option("--soak", soak, "How long the long cases run (default: 12)")
        ->option_text("SECONDS")
        ->check(seconds_up_to_a_day());
  }

  static CLI::Validator seconds_up_to_a_day() { return number_between(0.001, 86400); }

  live::LiveOptions live_options(std::size_t jobs) const {
    const Duration start =
        of_seconds(start_timeout != 0 ? start_timeout : (command.empty() ? 120 : 10) * std::max(timeout_scale, 1.0));
    rules::Settings settings{.timeout_scale = timeout_scale, .start_timeout = start};
    if (soak != 0) settings.soak = of_seconds(soak);
    return {command, live::can_isolate(!no_isolation && !command.empty()), start, settings, memory_limit, jobs == 1};
  }

  // These flags again, for a command that repeats a case.
  std::vector<std::string> words() const {
    std::vector<std::string> words;
    if (host) words.emplace_back("--host");
    if (no_isolation) words.emplace_back("--no-isolation");
    if (start_timeout != 0) words.insert(words.end(), {"--start-timeout", fmt::to_string(start_timeout)});
    if (soak != 0) words.insert(words.end(), {"--soak", fmt::to_string(soak)});
    if (timeout_scale != 1) words.insert(words.end(), {"--timeout-scale", fmt::to_string(timeout_scale)});
    if (memory_limit != 0) words.insert(words.end(), {"--memory-limit", fmt::to_string(memory_limit)});
    words.emplace_back(command.empty() ? "--listen" : "--");
    words.insert(words.end(), command.begin(), command.end());
    return words;
  }
};

// As the user typed it, so that a printed command works where this one did.
inline std::string own_name() { return program_invocation_name; }

}  // namespace pipespec::cli
