#include "recordings/check.h"
#include "cli/command.h"
#include "report/terminal.h"

namespace pipespec::cli {
namespace {

const Command check_command("check", [](CLI::App& app) -> Action {
  const auto options = std::make_shared<recordings::CheckOptions>();
  app.description("Apply the rules to a recording or a transcript");
  app.footer("Example:\n  zcat run.client.bin.gz | pipespec check --json report.json -");
  app.add_option("FILE", options->path, "A recording or a transcript; - is standard input")->required();
  app.add_option("--known-failures", options->known_failures,
                 "Failures that do not fail the run, and must keep failing")
      ->option_text("FILE");
  app.add_option("--json", options->json, "Write a JSON report")->option_text("FILE");
  return [options] { return std::to_underlying(recordings::check_file(*options, report::print_now)); };
});

}  // namespace
}  // namespace pipespec::cli
