// The flags that say how to start a client or a host, for `certify` and `fuzz`.
#pragma once

#include <fmt/format.h>

#include "cli/command.h"
#include "conversation/transcript.h"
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

  void add_to(CLI::App& app) {
    app.add_option("PROGRAM", command, "The program to start for each case, with its arguments, after --");
    app.add_flag("--host", host, "The program is a host: wait until it listens, and play its clients");
    app.add_flag("--no-isolation", no_isolation, "Use no namespaces, for a client that needs the network");
    app.add_option("--start-timeout", start_timeout,
                   "How long the client may take to connect (default: 10, or 120 with --listen)")
        ->option_text("SECONDS")
        ->check(CLI::Range(0.001, 86400.0));
    app.add_option(
           "--memory-limit", memory_limit,
           fmt::format("Stop and report a client that holds more than this; 0 is no limit (default: {})", memory_limit))
        ->option_text("MiB")
        ->check(CLI::Range(0, 1 << 30));
    app.add_option("--soak", soak, "How long the long cases run (default: 12)")
        ->option_text("SECONDS")
        ->check(CLI::Range(0.001, 86400.0));
    app.add_option("--timeout-scale", timeout_scale, "Stretch every deadline, for a slow machine")
        ->option_text("X")
        ->check(CLI::Range(conversation::min_timeout_scale, conversation::max_timeout_scale));
  }

  live::LiveOptions live_options(std::size_t jobs) const {
    if (std::isnan(timeout_scale) || std::isnan(start_timeout) || std::isnan(soak))
      throw std::runtime_error("a timeout is not a number");
    const double seconds =
        start_timeout != 0 ? start_timeout : (command.empty() ? 120 : 10) * std::max(timeout_scale, 1.0);
    const auto duration = [](double amount) {
      return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(amount));
    };
    rules::Settings settings{.timeout_scale = timeout_scale, .start_timeout = duration(seconds)};
    if (soak != 0) settings.soak = duration(soak);
    return {command,  live::can_isolate(!no_isolation && !command.empty()), duration(seconds), settings, memory_limit,
            jobs == 1};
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
