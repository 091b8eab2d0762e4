// The --json, --junit and --html files of one run.
#pragma once

#include <list>

#include "base/output_file.h"
#include "report/run.h"

namespace pipespec::report {

// An empty path means no such report.
struct ReportPaths {
  std::string json;
  std::string junit;
  std::string html;
};

class ReportFiles {
 public:
  // Make this before the run: it throws if a path cannot be written, or is one of `inputs`.
  explicit ReportFiles(const ReportPaths& paths, std::vector<std::string> inputs = {});
  void write(const Run& run);

 private:
  using Render = std::string (*)(const Run&);
  std::list<std::pair<Render, base::OutputFile>> files_;
};

}  // namespace pipespec::report
