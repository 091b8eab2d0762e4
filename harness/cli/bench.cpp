#include <fmt/format.h>

#include <cmath>
#include <filesystem>

#include "base/output_file.h"
#include "base/text.h"
#include "bench/cost.h"
#include "bench/gate.h"
#include "bench/history.h"
#include "bench/table.h"
#include "cli/client_flags.h"

namespace pipespec::cli {
namespace {

// An OutputFile removes what is at its path.
void refuse_to_replace(const std::string& input, const std::string& output) {
  if (std::error_code missing; std::filesystem::equivalent(input, output, missing))
    throw std::runtime_error("the output would replace the input " + input);
}

void tell_of_cut_lines(const bench::History& history, const std::string& path) {
  for (const std::size_t line : history.cut_lines)
    fmt::print(stderr, "{}:{}: this line was cut short, and is passed over\n", base::printable(path), line);
}

Action define_bench_compare(CLI::App& app) {
  struct Flags {
    std::string base, changed, markdown, suite;
    double percent = 100 * bench::GateOptions().threshold;
    double seconds = bench::GateOptions().patience.count();
    bench::GateOptions gate;
  };
  const auto flags = std::make_shared<Flags>();
  app.description("Tell whether NEW is slower than BASE");
  app.footer(
      "Exit status: 0 no regression, 1 a benchmark got slower or broke, 2 no verdict: too noisy, or\n"
      "a benchmark of BASE was removed or failed.\n\n"
      "Example:\n  pipespec bench compare old/libmy-subject.so new/libmy-subject.so --markdown table.md");
  app.add_option("BASE", flags->base, "A Google Benchmark executable, a subject (*.so) or JSON results")->required();
  app.add_option("NEW", flags->changed, "Another of the same kind")->required();
  app.add_option("--threshold", flags->percent, "The slowdown that fails")
      ->option_text(fmt::format("PERCENT [{:g}]", flags->percent))
      ->transform([](const std::string& text) { return text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0)); })
      ->check(number_between(0, 1000));
  app.add_option("--filter", flags->gate.filter, "Only these benchmarks")->option_text("GLOB");
  app.add_option("--accept", flags->gate.accepted, "These may be slower or gone; may be repeated")
      ->option_text("GLOB")
      ->allow_extra_args(false);
  app.add_option("--markdown", flags->markdown, "Write the table for a pull request")->option_text("FILE");
  app.add_option("--seconds", flags->seconds, "The time for each of the three steps: timing, counting, timing again")
      ->option_text(fmt::format("N [{:g}]", flags->seconds))
      ->check(number_between(0, 86400));
  app.add_option("--suite", flags->suite, "What benchmarks subjects [pipespec-benchmarks, beside pipespec]")
      ->option_text("FILE");
  app.add_flag("--across-machines", flags->gate.across_machines, "Compare JSON results from different machines");
  return [flags] {
    flags->gate.threshold = flags->percent / 100;
    flags->gate.patience = std::chrono::duration<double>(flags->seconds);
    if (flags->suite.empty())
      flags->suite = std::filesystem::read_symlink("/proc/self/exe").replace_filename("pipespec-benchmarks");
    for (const std::string& input : {flags->base, flags->changed}) refuse_to_replace(input, flags->markdown);
    std::optional<base::OutputFile> markdown;
    if (!flags->markdown.empty()) markdown.emplace(flags->markdown);
    const auto comparison = bench::compare_paths(flags->base, flags->changed, flags->suite, flags->gate);
    fmt::print("{}", as_plain_text(comparison));
    if (markdown) {
      markdown->write(as_markdown(comparison));
      markdown->commit();
    }
    return comparison.exit_status();
  };
}

Action define_bench_cost(CLI::App& app) {
  struct Flags {
    ClientFlags client;
    bench::CostOptions cost;
    std::int64_t microseconds = std::chrono::duration_cast<std::chrono::microseconds>(cost.period).count();
    std::string json;
  };
  const auto flags = std::make_shared<Flags>();
  app.description("Measure what profiling costs a program");
  app.footer(
      "Exit status: 0 all that the client offers was measured, 2 something was not.\n\n"
      "Example:\n  pipespec bench cost --json cost.json -- ./my-app --model small.tflite");
  app.add_option("--json", flags->json, "Write the repetitions, for bench compare and bench history")
      ->option_text("FILE");
  app.add_option("--filter", flags->cost.filter, "Only these figures")->option_text("GLOB");
  app.add_option("--repetitions", flags->cost.repetitions, "How often to measure each figure")
      ->option_text(fmt::format("N [{}]", flags->cost.repetitions))
      ->check(CLI::Range(static_cast<int>(bench::least_repetitions), 10'000));
  app.add_option("--period", flags->microseconds, "The period to ask for when captures are measured")
      ->option_text(fmt::format("MICROSECONDS [{}]", flags->microseconds))
      ->check(CLI::Range(100, 1'000'000));
  flags->client.add_launch_flags(app);
  return [flags] {
    if (flags->client.command.empty()) throw std::runtime_error("give a client after --; see bench cost --help");
    flags->cost.period = std::chrono::microseconds(flags->microseconds);
    for (const std::string& input : flags->client.command) refuse_to_replace(input, flags->json);
    std::optional<base::OutputFile> json;
    if (!flags->json.empty()) json.emplace(flags->json);
    base::Cancellation cancellation;
    cancellation.on_signals();
    live::Attempts attempts(flags->client.live_options(1), cancellation);
    const bench::Costs costs = bench::measure_costs(attempts, flags->cost);
    fmt::print("{}", as_plain_text(costs));
    if (json) {
      json->write(as_json(costs));
      json->commit();
    }
    return costs.exit_status();
  };
}

Action define_history_add(CLI::App& app) {
  struct Flags {
    std::string history, results, commit, machine;
  };
  const auto flags = std::make_shared<Flags>();
  app.description("Append one run's results");
  app.footer("Example:\n  pipespec bench history add history.jsonl results.json --commit \"$(git rev-parse HEAD)\"");
  app.add_option("HISTORY", flags->history, "The history file; made if need be")->required();
  app.add_option("RESULTS", flags->results, "Google Benchmark's JSON output")->required();
  app.add_option("--commit", flags->commit, "The revision that was measured")->required();
  app.add_option("--machine", flags->machine, "The machine's name [the host name in RESULTS]");
  return [flags] {
    if (flags->commit.empty()) throw std::runtime_error("--commit is empty");
    const bench::Results results = bench::read_results(flags->results);
    auto entry = summarise(results, flags->commit);
    if (!flags->machine.empty()) entry.machine.name = flags->machine;
    tell_of_cut_lines(append_to_history(flags->history, entry), flags->history);
    for (const bench::Result& result : results.benchmarks) {
      if (result.failure)
        fmt::print(stderr, "{} is left out: {}\n", base::printable(result.name), base::printable(result.failure->why));
    }
    return 0;
  };
}

Action define_history_page(CLI::App& app) {
  struct Flags {
    std::string history, html;
    int last = 100;
  };
  const auto flags = std::make_shared<Flags>();
  app.description("Draw a plot for each machine and benchmark");
  app.footer("Example:\n  pipespec bench history page history.jsonl --html history.html");
  app.add_option("HISTORY", flags->history, "The history file")->required();
  app.add_option("--html", flags->html, "The page to write")->option_text("FILE")->required();
  app.add_option("--last", flags->last, "How many of each machine's runs to draw")
      ->option_text(fmt::format("N [{}]", flags->last))
      ->check(CLI::Range(1, 1'000'000));
  return [flags] {
    const bench::History history = bench::read_history(flags->history);
    tell_of_cut_lines(history, flags->history);
    refuse_to_replace(flags->history, flags->html);
    base::OutputFile page(flags->html);
    page.write(history_page(history.entries, flags->last));
    page.commit();
    return 0;
  };
}

Action define_choice(CLI::App& app, std::initializer_list<std::pair<const char*, Command::Define>> choices) {
  app.require_subcommand(1);
  std::map<const CLI::App*, Action> actions;
  for (const auto& [name, define] : choices) {
    CLI::App* choice = app.add_subcommand(name);
    actions[choice] = define(*choice);
  }
  return [&app, actions] { return actions.at(app.get_subcommands().front())(); };
}

Action define_history(CLI::App& app) {
  app.description("Keep results by commit and machine, and draw them");
  app.footer("Example:\n  pipespec bench history add history.jsonl results.json --commit v1.2");
  return define_choice(app, {{"add", define_history_add}, {"page", define_history_page}});
}

const Command bench_command("bench", [](CLI::App& app) {
  app.description("Measure what profiling costs a program, compare benchmarks, or keep their history");
  app.footer("Example:\n  pipespec bench compare old/my-benchmarks new/my-benchmarks");
  return define_choice(app,
                       {{"cost", define_bench_cost}, {"compare", define_bench_compare}, {"history", define_history}});
});

}  // namespace
}  // namespace pipespec::cli
