#include "report/report_files.h"

#include "report/documents.h"

namespace pipespec::report {

ReportFiles::ReportFiles(const ReportPaths& paths, std::vector<std::string> inputs) {
  const std::pair<const std::string&, Render> wanted[] = {
      {paths.json, json_report}, {paths.junit, junit_report}, {paths.html, html_report}};
  for (const auto& [path, render] : wanted) {
    if (path.empty()) continue;
    for (const std::string& other : inputs) {
      std::error_code absent;
      if (other == path || std::filesystem::equivalent(other, path, absent))
        throw std::runtime_error("cannot write " + path + ": this run uses it for something else");
    }
    files_.emplace_back(render, path);
    inputs.push_back(path);
  }
}

void ReportFiles::write(const Run& run) {
  for (auto& [render, file] : files_) {
    file.write(render(run));
    file.commit();
  }
}

}  // namespace pipespec::report
