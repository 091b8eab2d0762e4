// The JUnit file and the HTML page: two templates over one tree of plain, printable strings.
#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <kainjow/mustache.hpp>

#include "base/embedded.h"
#include "base/text.h"
#include "report/documents.h"
#include "report/terminal.h"
#include "rules/findings.h"

namespace pipespec {
std::span<const EmbeddedFile> report_templates();
}

namespace pipespec::report {
namespace {

using Data = kainjow::mustache::data;
using Fields = kainjow::mustache::object;
using Rows = kainjow::mustache::list;

Data text_of(std::string_view text) { return base::printable_block(text); }
Data number_of(std::size_t number) { return std::to_string(number); }
Data seconds_of(Duration duration) { return fmt::format("{:.3f}", std::chrono::duration<double>(duration).count()); }

Rows hex_rows(const rules::Place& place) {
  Rows rows;
  for (std::size_t row = 0; row < place.excerpt.size(); row += 16) {
    Rows cells;
    std::string characters;
    for (std::size_t i = row; i < std::min(row + 16, place.excerpt.size()); ++i) {
      const std::uint8_t byte = place.excerpt[i];
      const std::uint64_t at = place.excerpt_at + i;
      cells.emplace_back(
          Fields{{"hex", fmt::format("{:02x}", byte)}, {"marked", at >= place.byte && at < place.byte + place.size}});
      characters += byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '.';
    }
    rows.emplace_back(Fields{{"offset", fmt::format("{:>8}", place.excerpt_at + row)},
                             {"cells", cells},
                             {"characters", std::string(3 * (16 - cells.size()), ' ') + characters}});
  }
  return rows;
}

Fields finding_fields(const Run& run, const CaseResult& result, const rules::Finding& finding) {
  return {{"rule", text_of(finding.rule->id)},
          {"level", text_of(name_of(finding.level))},
          {"message", base::printable_block(finding.message)},
          {"basis", text_of(finding.rule->basis)},
          {"known", run.is_known(result, finding)},
          {"times", finding.count > 1 ? number_of(finding.count) : Data(false)},
          {"place", finding.place ? Data(place_text(*finding.place)) : Data(false)},
          {"rows", finding.place ? hex_rows(*finding.place) : Rows()},
          {"output", finding.ending && !finding.ending->output.empty() ? text_of(finding.ending->output) : Data(false)},
          {"plain", finding_text(finding, run.is_known(result, finding))}};
}

Rows exchange_rows(const rules::Outcome& outcome) {
  Rows rows;
  for (const rules::Exchanged& line : outcome.exchange) {
    rows.emplace_back(
        Fields{{"time", fmt::format("{:.1f}", std::chrono::duration<double, std::milli>(line.time).count())},
               {"sender", line.sender == wire::Sender::host ? "host" : "client"},
               {"packet", line.first_packet != 0 ? std::to_string(line.first_packet) : ""},
               {"what", base::printable(line.what) + (line.count > 1 ? fmt::format(" × {}", line.count) : "")},
               {"bytes", fmt::format("{:02x}", fmt::join(line.start, " "))}});
  }
  return rows;
}

Fields case_fields(const Run& run, const CaseResult& result) {
  const rules::Outcome& outcome = result.outcome;
  const bool failed = outcome.verdict == Verdict::fail;
  Rows findings;
  std::vector<std::string_view> broken;
  for (const rules::Finding& finding : outcome.findings) {
    const auto after_musts = findings.begin() + std::ssize(broken);
    findings.emplace(finding.level == rules::Level::must ? after_musts : findings.end(),
                     finding_fields(run, result, finding));
    if (finding.level == rules::Level::must) broken.push_back(finding.rule->id);
  }
  return {{"id", base::printable(result.id)},
          {"area", base::printable(result.id.substr(0, result.id.find('/')))},
          {"summary", base::printable(result.summary)},
          {"verdict", text_of(name_of(outcome.verdict))},
          {"reason", text_of(outcome.reason)},
          {"again", result.again},
          {"seconds", seconds_of(result.duration)},
          {"broken", fmt::format("{}", fmt::join(broken, ", "))},
          {"failed", failed},
          {"fails_anew", run.fails_anew(result)},
          {"fails_as_known", failed && !run.fails_anew(result)},
          {"skipped", outcome.verdict == Verdict::skip},
          {"inconclusive", outcome.verdict == Verdict::inconclusive},
          {"has_findings", !findings.empty()},
          {"findings", findings},
          {"has_exchange", failed && !outcome.exchange.empty()},
          {"exchange", failed ? exchange_rows(outcome) : Rows()}};
}

Fields profile_fields(const Run& run, conversation::Profile profile) {
  Rows cases;
  std::size_t failures = 0;
  for (const CaseResult& result : run.cases) {
    if (result.profile != profile) continue;
    cases.emplace_back(case_fields(run, result));
    if (run.fails_anew(result)) ++failures;
  }
  return {{"profile", text_of(name_of(profile))},
          {"result", text_of(run.verdict_of(profile))},
          {"tally", run.tally(profile)},
          {"cases", cases},
          {"has_cases", !cases.empty()},
          {"tests", number_of(cases.size())},
          {"failures", number_of(failures)},
          {"errors", number_of(run.count(Verdict::inconclusive, profile))},
          {"skips", number_of(run.count(Verdict::skip, profile) + run.count(Verdict::fail, profile) - failures)}};
}

Rows rule_rows(const Run& run) {
  Rows rows;
  for (const rules::RuleId rule : rules::all_rules()) {
    std::size_t cases = 0;
    const rules::Finding* worst = nullptr;
    for (const CaseResult& result : run.cases) {
      const auto& findings = result.outcome.findings;
      const auto found = std::ranges::find(findings, rule, &rules::Finding::rule);
      if (found == findings.end()) continue;
      ++cases;
      if (worst == nullptr || found->level > worst->level) worst = &*found;
    }
    const bool for_subjects =
        std::ranges::find(rules::subject_rules, rule->id, &rules::Rule::id) != std::end(rules::subject_rules);
    if (worst == nullptr && for_subjects != run.is_subject) continue;
    const char* state = worst == nullptr ? "pass" : worst->level == rules::Level::must ? "fail" : "should";
    rows.emplace_back(Fields{
        {"rule", text_of(rule->id)},
        {"level", text_of(name_of(rule->level))},
        {"holds", text_of(rule->holds)},
        {"state", state},
        {"result", worst == nullptr ? "no finding" : "broken in " + base::counted(cases, "case")},
        {"example", worst == nullptr ? "" : base::printable(worst->message.substr(0, worst->message.find('\n')))}});
  }
  return rows;
}

Rows identity_rows(const Run& run) {
  Rows rows;
  const auto add = [&](const char* name, std::string_view value) {
    rows.emplace_back(Fields{{"name", name}, {"value", base::printable(value)}});
  };
  add(run.is_subject ? "Subject" : "Command", run.tested);
  if (const wire::Metadata* client = run.client()) {
    std::vector<std::string> listed;
    for (const auto& packet : std::span(client->packets).first(std::min<std::size_t>(client->packets.size(), 64)))
      listed.push_back(family_and_id(packet.type));
    add("Process name", client->process_name.substr(0, 500));
    add("Info", client->info.substr(0, 500));
    add("Software version", client->software_version.substr(0, 500));
    add("Hardware version", client->hardware_version.substr(0, 500));
    add("Stream version", wire::version_text(client->version));
    add("Max data length", std::to_string(client->max_data_length));
    add("Packets listed", fmt::format("{}", fmt::join(listed, " ")));
  }
  add("Tested by", fmt::format("pipespec {}, timeout scale {}", pipespec_version(), run.timeout_scale));
  add("Date",
      fmt::format("{:%Y-%m-%d %H:%M} UTC, in {}", fmt::gmtime(std::time(nullptr)), base::duration_text(run.duration)));
  return rows;
}

std::string render(std::string_view template_name, const Run& run) {
  Rows profiles;
  for (const conversation::Profile profile : all_profiles) profiles.emplace_back(profile_fields(run, profile));
  Rows stale;
  for (const std::string& line : base::printable_lines(stale_text(run))) stale.emplace_back(Fields{{"line", line}});
  const Data data(Fields{{"tested", base::printable(run.tested)},
                         {"seconds", seconds_of(run.duration)},
                         {"profiles", profiles},
                         {"rules", rule_rows(run)},
                         {"identity", identity_rows(run)},
                         {"stale", stale},
                         {"any_failed", run.count(Verdict::fail) != 0}});
  const auto templates = report_templates();
  return kainjow::mustache::mustache(
             std::string(std::ranges::find(templates, template_name, &EmbeddedFile::name)->content))
      .render(data);
}

}  // namespace

std::string junit_report(const Run& run) { return render("junit.mustache", run); }
std::string html_report(const Run& run) { return render("certificate.mustache", run); }

}  // namespace pipespec::report
