#include "report/report_files.h"

#include <nlohmann/json.hpp>

#include "report/documents.h"
#include "report/json_report.h"

namespace pipespec::report {
namespace {

std::string amended_json(const Run& run, const std::function<void(nlohmann::ordered_json&)>& amend) {
  auto json = json_of(run);
  amend(json);
  return json_text(json);
}

}  // namespace

ReportFiles::ReportFiles(const ReportPaths& paths, std::vector<std::string> inputs, const std::string& read) {
  const auto claim = [&](const std::string& path) {
    for (const std::string& other : inputs) {
      std::error_code absent;
      if (other == path || std::filesystem::equivalent(other, path, absent))
        throw std::runtime_error("cannot write " + path + ": this run uses it for something else");
    }
    return inputs.emplace_back(path);
  };
  if (!paths.known_failures.empty())
    known_failures_.emplace(claim(paths.known_failures), base::OutputFile::Earlier::kept);
  inputs.push_back(read);
  const std::pair<const std::string&, Render> wanted[] = {
      {paths.json, json_report}, {paths.junit, junit_report}, {paths.html, html_report}};
  for (const auto& [path, render] : wanted) {
    if (!path.empty()) files_.emplace_back(render, claim(path));
  }
}

void ReportFiles::write(const Run& run, const std::function<void(nlohmann::ordered_json&)>& amend) {
  for (auto& [render, file] : files_) {
    file.write(render == json_report && amend ? amended_json(run, amend) : render(run));
    file.commit();
  }
  // A run that judged nothing knows of no failure, and must not replace a list with that.
  if (!known_failures_ || run.count(Verdict::pass) + run.count(Verdict::fail) == 0) return;
  known_failures_->write(known_failures_text(run));
  known_failures_->commit();
}

}  // namespace pipespec::report
