#include "certify/certify.h"

#include "base/text.h"
#include "certify/host_cases.h"
#include "certify/subject_cases.h"
#include "cli/client_flags.h"
#include "live/live_host.h"

namespace pipespec::cli {
namespace {

struct CertifyFlags {
  ClientFlags client;
  certify::CertifyOptions options;
  certify::SubjectOptions subject;
  std::vector<std::string> scripts;
  std::string profile;
  std::string record;
  bool listen = false;
  bool list = false;
};

int certify_program(CertifyFlags& flags, const base::Cancellation& cancellation) {
  const bool of_host = flags.client.host;
  const auto scripts =
      !flags.scripts.empty()
          ? certify::load_scripts(flags.scripts, of_host ? conversation::Side::host : conversation::Side::client)
      : of_host ? certify::host_suite()
                : certify::conformance_suite();
  if (flags.list) {
    certify::list_cases(certify::listed_cases(scripts), flags.options);
    return 0;
  }
  const auto& command = flags.client.command;
  if (of_host && (flags.listen || command.empty()))
    throw std::runtime_error("give the host's command after --, and no --listen");
  if (flags.listen != command.empty())
    throw std::runtime_error("give either a client after --, or --listen; see certify --help");
  const live::LiveOptions live = flags.client.live_options(flags.options.jobs);
  if (flags.listen || (of_host && !live.isolate)) flags.options.jobs = 1;
  flags.options.inputs = flags.scripts;
  flags.options.inputs.insert(flags.options.inputs.end(), command.begin(), command.end());

  std::optional<live::LiveClient> client;
  std::optional<live::LiveHost> host;
  const auto tested =
      of_host ? certify::Tested(host.emplace(live, cancellation)) : certify::Tested(client.emplace(live, cancellation));
  if (flags.listen)
    fmt::print(stderr, "pipespec: listening on {}; each case takes the next client that connects\n",
               transport::default_socket_name);
  auto cases = certify::script_cases(scripts, tested, {{own_name(), "certify"}, flags.client.words()}, flags.record);
  const report::Run run{.tested = flags.listen ? "the clients that connected" : base::shell_command(command),
                        .is_host = flags.client.host,
                        .is_suite = flags.scripts.empty(),
                        .timeout_scale = live.settings.timeout_scale};
  return std::to_underlying(certify::certify(std::move(cases), flags.options, run, cancellation));
}

int certify_library(CertifyFlags& flags, const base::Cancellation& cancellation) {
  flags.subject.timeout_scale = flags.client.timeout_scale;
  flags.subject.own_name = own_name();
  if (!flags.list) return std::to_underlying(certify::certify_subject(flags.subject, flags.options, cancellation));
  certify::list_cases(certify::subject_cases(certify::load_subject(flags.subject.library), flags.subject, cancellation),
                      flags.options);
  return 0;
}

const Command certify_command("certify", [](CLI::App& app) -> Action {
  const auto flags = std::make_shared<CertifyFlags>();
  certify::CertifyOptions& options = flags->options;
  app.description("Run the conformance cases against a client or a host, or the properties against a codec or buffer");
  app.footer("Example:\n  pipespec certify --html report.html -- ./my-app --model small.tflite");
  app.add_option("--filter", options.filters, "Run only the cases that match, such as 'timeline/*'")
      ->option_text("GLOB")
      ->allow_extra_args(false);
  app.add_option("--exclude", options.excludes, "Leave out the cases that match; their profile is then partial")
      ->option_text("GLOB")
      ->allow_extra_args(false);
  app.add_option("--script", flags->scripts, "Run this script in place of the suite")
      ->option_text("FILE")
      ->allow_extra_args(false);
  app.add_option("--profile", flags->profile, "Run only the core, the robust or the gatord cases")
      ->option_text("NAME")
      ->check(CLI::IsMember({"core", "robust", "gatord"}));
  app.add_flag("--list", flags->list, "List the cases that would run, and run nothing");
  app.add_flag("-v,--verbose", options.verbose, "Also print a line for each case");
  app.add_option("--jobs", options.jobs, "How many cases run at a time (default: 32, or 64 with --host)")
      ->option_text("N")
      ->check(CLI::Range(1, 128));
  app.add_flag("--listen", flags->listen, "Start nothing, and give each case to the next client that connects");
  flags->client.add_to(app);
  app.add_option("--record", flags->record, "Keep each case's transcript, in a folder that has none yet")
      ->option_text("DIR");
  CLI::Option* subject =
      app.add_option("--subject", flags->subject.library, "Certify this library's codec or buffer in place of a client")
          ->option_text("LIB")
          ->excludes("PROGRAM", "--host", "--script", "--listen", "--record");
  app.add_option("--seed", flags->subject.seed, "Which inputs a subject gets (default: 0)")
      ->option_text("N")
      ->check([](const std::string& text) { return text.starts_with('-') ? "a seed cannot be negative" : ""; })
      ->needs(subject);
  app.add_option("--known-failures", options.known_failures, "Failures that do not fail the run, and must keep failing")
      ->option_text("FILE");
  app.add_option("--write-known-failures", options.reports.known_failures, "Write this run's failures as such a file")
      ->option_text("FILE");
  app.add_option("--json", options.reports.json, "Write a JSON report")->option_text("FILE");
  app.add_option("--junit", options.reports.junit, "Write a JUnit report")->option_text("FILE");
  app.add_option("--html", options.reports.html, "Write a self-contained HTML page")->option_text("FILE");
  return [flags, subject, jobs = app.get_option("--jobs")] {
    // A host has more cases, and no work of its own.
    if (flags->client.host && jobs->empty()) flags->options.jobs = 64;
    for (const conversation::Profile profile : conversation::all_profiles) {
      if (name_of(profile) == flags->profile) flags->options.profile = profile;
    }
    base::Cancellation cancellation;
    cancellation.on_signals();
    return *subject ? certify_library(*flags, cancellation) : certify_program(*flags, cancellation);
  };
});

}  // namespace
}  // namespace pipespec::cli
