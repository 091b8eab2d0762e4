#include "recordings/check.h"

#include "base/clock.h"
#include "base/text.h"
#include "certify/host_cases.h"
#include "recordings/input.h"
#include "report/defects.h"
#include "report/report_files.h"
#include "report/terminal.h"
#include "rules/host_watch.h"
#include "rules/replay.h"

namespace pipespec::recordings {
namespace {

class FileJudge {
 public:
  explicit FileJudge(FileKind kind) : kind_(kind) {
    checker_.emplace(rules::Settings{rules::Source::recording});
    if (kind == FileKind::host_recording) on({conversation::EventKind::started, {}, conversation::Side::host});
  }

  void on(const conversation::TranscriptHeader& header) {
    header_ = header;
    checker_.emplace(rules::settings_for(header));
  }

  void on(const conversation::Event& event) {
    using enum conversation::EventKind;
    if (event.kind == started) program_ = event.side;
    if (event.kind == connected || event.kind == finished) note_connection();
    checker_->on(event);
    if (!checker_->limit_passed().empty() && kind_ != FileKind::transcript)
      throw std::runtime_error(checker_->limit_passed());
  }

  const conversation::TranscriptHeader& header() const { return header_; }
  const rules::Checker& checker() const { return *checker_; }
  bool of_host() const { return program_ == conversation::Side::host; }

  std::string description() const {
    const std::uint64_t packets = of_host() ? checker_->host()->packets() : packets_;
    const std::string_view side = conversation::name_of_side(program_);
    const std::string what = kind_ == FileKind::transcript
                                 ? "a transcript of " + base::counted(packets, fmt::format("{} packet", side))
                                 : fmt::format("a {}'s stream of {}", side, base::counted(packets, "packet"));
    return of_host() ? what : what + "; layout: " + layout_;
  }

 private:
  // The checker forgets a connection when the next one starts.
  void note_connection() {
    const rules::Status& status = checker_->status();
    packets_ += status.packets;
    if (packets_ != status.packets || status.packets == 0) return;
    layout_ = describe(status.layouts);
  }

  FileKind kind_;
  conversation::TranscriptHeader header_;
  std::optional<rules::Checker> checker_;
  conversation::Side program_ = conversation::Side::client;
  std::uint64_t packets_ = 0;

  std::string layout_ = "not known";
};

// One transcript is one case of its suite, so a known failure that other cases may show is not stale.
void place_in_suite(report::CaseResult& result, report::Run& run, bool of_host) {
  const auto suite = of_host ? certify::host_suite() : certify::conformance_suite();
  if (std::ranges::find(suite, result.id, &certify::NamedScript::id) == suite.end()) return;
  for (const certify::NamedScript& named : suite) {
    const conversation::Profile profile = named.script.profile.value_or(conversation::Profile::core);
    if (named.id == result.id) {
      result.profile = profile;
    } else {
      run.left_out.push_back({named.id, profile});
    }
  }
}

}  // namespace

report::ExitStatus check_file(const CheckOptions& options, const print::Output::Sink& out) {
  const Time started = base::now();
  report::ReportFiles reports({.json = options.json},
                              {options.path == "-" ? "/dev/stdin" : options.path, options.known_failures});
  report::Run run{.tested = options.path, .known = report::load_known_failures(options.known_failures)};
  FileInput input(options.path);
  FileJudge judge(input.kind());
  const auto case_id = [&] {
    const std::string& id = judge.header().case_id;
    return id.empty() ? std::filesystem::path(options.path).filename().native() : id;
  };
  const auto print_findings = [&] {
    for (const rules::Finding& finding : judge.checker().findings())
      out(report::finding_text(finding, run.known.covers(finding.rule, case_id())));
  };
  try {
    input.read({.on_header = [&](const conversation::TranscriptHeader& header) { judge.on(header); },
                .on_event = [&](const conversation::Event& event) { judge.on(event); }});
  } catch (const std::runtime_error&) {
    print_findings();
    throw;
  }

  run.timeout_scale = judge.header().timeout_scale;
  run.duration = base::now() - started;
  report::CaseResult result{.id = case_id(),
                            .summary = judge.description(),
                            .again = base::shell_command(std::vector<std::string>{"pipespec", "check", options.path}),
                            .outcome = judge.checker().outcome(),
                            .duration = run.duration};
  if (!judge.header().case_id.empty()) place_in_suite(result, run, judge.of_host());
  run.cases.push_back(std::move(result));
  run.defects = report::find_defects(run);
  reports.write(run);

  out(base::printable(input.name()) + ": " + judge.description() + '\n');
  print_findings();
  out(report::verdict_line(run.cases.front().outcome, "", !run.fails_anew(run.cases.front())) + stale_text(run));
  return run.exit_status();
}

}  // namespace pipespec::recordings
