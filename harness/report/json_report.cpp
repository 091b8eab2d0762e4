#include "report/json_report.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "report/documents.h"

namespace pipespec::report {
namespace {

using Json = nlohmann::ordered_json;

Json finding_json(const Run& run, const CaseResult& result, const rules::Finding& finding) {
  Json json{{"rule", finding.rule->id},
            {"level", name_of(finding.level)},
            {"message", base::printable_block(finding.message)},
            {"basis", finding.rule->basis},
            {"case", base::printable(result.id)},
            {"count", finding.count},
            {"known", run.is_known(result, finding)},
            {"again", result.again}};
  if (!finding.excuse.empty()) json["excuse"] = finding.excuse;
  if (const auto& place = finding.place) {
    json.update({{"packet", place->packet},
                 {"packet_name", name_of(place->type)},
                 {"byte", place->byte},
                 {"size", place->size}});
  }
  if (const auto& ending = finding.ending) {
    if (!ending->signal.empty()) json["signal"] = ending->signal;
    if (ending->status) json["status"] = *ending->status;
    json["output"] = base::printable_block(ending->output);
  }
  return json;
}

Json texts_json(std::span<const std::string_view> texts) {
  Json json = Json::array();
  for (const std::string_view text : texts) json.push_back(base::printable(text));
  return json;
}

Json defect_json(const Run& run, const Defect& defect) {
  const CaseResult& result = run.result(defect.clearest());
  const rules::Finding& finding = run.finding(defect.clearest());
  return {{"title", base::printable(defect.title)},
          {"level", name_of(finding.level)},
          {"rules", texts_json(run.rules_of(defect))},
          {"cases", texts_json(run.cases_of(defect))},
          {"known", run.is_known(defect)},
          {"harms", name_of(run.harmed_by(defect))},
          {"again", result.again},
          {"evidence", finding_json(run, result, finding)}};
}

double seconds_in(Duration duration) { return static_cast<double>(duration / std::chrono::milliseconds(1)) / 1000; }

}  // namespace

Json json_of(const Run& run) {
  Json json{{"format", 1},
            {"pipespec", pipespec_version()},
            {"tested", base::printable(run.tested)},
            {"exit_status", std::to_underlying(run.exit_status())},
            {"timeout_scale", run.timeout_scale},
            {"seconds", seconds_in(run.duration)}};
  if (const wire::Metadata* client = run.client()) {
    json["client"] = {{"info", base::printable(client->info)},
                      {"hardware_version", base::printable(client->hardware_version)},
                      {"software_version", base::printable(client->software_version)},
                      {"process_name", base::printable(client->process_name)}};
  }
  for (const conversation::Profile profile : run.profiles())
    json["profiles"][name_of(profile)] = run.verdict_of(profile);
  json["defects"] = Json::array();
  for (const Defect& defect : run.defects) json["defects"].push_back(defect_json(run, defect));
  json["findings"] = json["cases"] = json["stale_known_failures"] = Json::array();
  for (const CaseResult& result : run.cases) {
    Json one{{"id", base::printable(result.id)},
             {"profile", name_of(result.profile)},
             {"verdict", name_of(result.outcome.verdict)},
             {"seconds", seconds_in(result.duration)}};
    if (!result.outcome.reason.empty()) one["reason"] = base::printable_block(result.outcome.reason);
    json["cases"].push_back(std::move(one));
    for (const rules::Finding& finding : result.outcome.findings)
      json["findings"].push_back(finding_json(run, result, finding));
  }
  json["not_tested"] = Json::array();
  for (const Untested& one : run.untested()) {
    json["not_tested"].push_back(
        {{"what", one.what}, {"reason", base::printable_block(one.reason)}, {"cases", texts_json(one.ids())}});
  }
  for (const KnownFailure& entry : run.stale_entries()) {
    json["stale_known_failures"].push_back(
        {{"rule", entry.rule->id}, {"cases", base::printable(entry.cases)}, {"line", entry.line}});
  }
  return json;
}

std::string json_text(const Json& json) { return json.dump(2) + '\n'; }
std::string json_report(const Run& run) { return json_text(json_of(run)); }

}  // namespace pipespec::report
