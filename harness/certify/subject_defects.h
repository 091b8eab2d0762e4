// From a subject's findings to its defects, one entry for each thing to fix. docs/subjects.md says how.
#pragma once

#include <map>

#include "certify/subject_search.h"
#include "report/run.h"

namespace pipespec::certify {

// For each case's id, one for each of its findings.
using Symptoms = std::map<std::string, std::vector<Symptom>>;

std::vector<report::Defect> subject_defects(const report::Run& run, const Symptoms& symptoms);

}  // namespace pipespec::certify
