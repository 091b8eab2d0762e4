// The --json, --junit, --html and --write-known-failures files of one run.
#pragma once

#include <functional>
#include <list>
#include <nlohmann/json_fwd.hpp>

#include "base/output_file.h"
#include "report/run.h"

namespace pipespec::report {

// An empty path means no such report.
struct ReportPaths {
  std::string json;
  std::string junit;
  std::string html;
  std::string known_failures;
};

class ReportFiles {
 public:
  // Make this before the run: it throws if a path cannot be written, or is one of `inputs`.
  // The known failures that are written may replace those that were `read`.
  explicit ReportFiles(const ReportPaths& paths, std::vector<std::string> inputs = {}, const std::string& read = {});
  // `amend` may change the JSON report.
  void write(const Run& run, const std::function<void(nlohmann::ordered_json&)>& amend = {});

 private:
  using Render = std::string (*)(const Run&);
  std::list<std::pair<Render, base::OutputFile>> files_;
  std::optional<base::OutputFile> known_failures_;
};

}  // namespace pipespec::report
