// `certify --subject`: a case for each property and each set of recorded vectors.
#pragma once

#include "certify/certify.h"
#include "certify/subject_defects.h"

namespace pipespec::certify {

struct SubjectOptions {
  std::string library;
  std::uint64_t seed = 0;
  double timeout_scale = 1;
  std::string own_name = "pipespec";  // for the command that repeats a case
};

// Tries it in a child first, so that a crash while loading is an error too. A library that was built with a
// sanitizer makes this process start again. Throws std::runtime_error.
subject::Subject load_subject(const std::string& library);

// The cases borrow `cancellation`, and fill in `symptoms` as they run.
std::vector<Case> subject_cases(const subject::Subject& subject, const SubjectOptions& options,
                                const base::Cancellation& cancellation, Symptoms* symptoms = nullptr);

// Throws std::runtime_error if there is no verdict.
report::ExitStatus certify_subject(const SubjectOptions& subject, CertifyOptions options,
                                   const base::Cancellation& cancellation);

}  // namespace pipespec::certify
