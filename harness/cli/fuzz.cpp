#include "search/fuzz.h"

#include <random>

#include "cli/client_flags.h"
#include "live/live_host.h"
#include "search/client_side.h"
#include "search/host_side.h"

namespace pipespec::cli {
namespace {

struct FuzzFlags {
  ClientFlags client;
  search::FuzzOptions options;
  double seconds = 60;
  std::string seed = std::to_string(std::random_device()());
};

int fuzz_as(search::Side&& side, const certify::Tested& tested, const search::FuzzOptions& options,
            const base::Cancellation& cancellation) {
  const auto converse = [&](const script::Script& script, const search::Terms& terms) {
    return tested.run(script, search::observer_for(terms));
  };
  return std::to_underlying(search::fuzz(side, converse, options, cancellation));
}

int fuzz_program(FuzzFlags& flags) {
  search::FuzzOptions& options = flags.options;
  if (flags.client.command.empty()) throw std::runtime_error("give a program after --; see fuzz --help");
  const auto seed = base::parse_number(flags.seed);
  if (!seed) throw std::runtime_error("--seed takes a whole number from 0 to 2^64 - 1");
  const live::LiveOptions live = flags.client.live_options(options.search.jobs);
  options.search.seed = *seed;
  options.search.duration = of_seconds(flags.seconds);
  options.search.settings = live.settings;
  options.command = flags.client.command;
  options.again = {{own_name(), "certify"}, flags.client.words()};

  base::Cancellation cancellation;
  cancellation.on_signals();
  if (flags.client.host) {
    if (!live.isolate) options.search.jobs = 1;
    live::LiveHost host(live, cancellation);
    return fuzz_as(search::HostSide(), host, options, cancellation);
  }
  live::LiveClient client(live, cancellation);
  options.search.copies_it_bears = [&] { return client.most_copies(); };
  return fuzz_as(search::ClientSide(), client, options, cancellation);
}

const Command fuzz_command("fuzz", [](CLI::App& app) -> Action {
  const auto flags = std::make_shared<FuzzFlags>();
  search::FuzzOptions& options = flags->options;
  app.description("Fuzz a client or a host through its socket");
  app.footer("Example:\n  pipespec fuzz --seconds 120 -- ./my-app --model small.tflite");
  app.add_option("--seconds", flags->seconds, "How long to search (default: 60)")
      ->option_text("N")
      ->check(number_between(0.1, 1e8));
  app.add_option("--conversations", options.search.conversations, "Stop sooner, after generating this many")
      ->option_text("N")
      ->check(CLI::Range(1, 1'000'000'000));
  app.add_option("--seed", flags->seed, "Generate the same conversations as an earlier run")->option_text("N");
  app.add_option("--out", options.out, "Where to add each finding's script (default: pipespec-findings)")
      ->option_text("DIR");
  app.add_option("--jobs", options.search.jobs,
                 "How many clients run at a time (default: as many as the machine bears)")
      ->option_text("N")
      ->check(CLI::Range(1, 128));
  flags->client.add_to(app);
  app.add_option("--known-failures", options.known_failures, "Failures that do not fail the run")->option_text("FILE");
  app.add_option("--write-known-failures", options.reports.known_failures, "Write this run's failures as such a file")
      ->option_text("FILE");
  app.add_option("--json", options.reports.json, "Write a JSON report")->option_text("FILE");
  return [flags] { return fuzz_program(*flags); };
});

}  // namespace
}  // namespace pipespec::cli
