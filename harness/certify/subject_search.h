// Tries one property's inputs on a subject, and shrinks the first input that breaks each rule.
#pragma once

#include "certify/subject_child.h"
#include "subject/properties.h"

namespace pipespec::certify {

struct SearchOptions {
  std::uint64_t seed = 0;
  ChildLimits limits;
  std::size_t shrink_attempts = 600;
};

struct SearchResult {
  std::size_t judged = 0;                // how many inputs were within the subject's limits
  std::vector<rules::Finding> findings;  // each message ends with its input
};

// The subject is called only in child processes.
SearchResult search(const subject::Subject& subject, const subject::Property& property, const SearchOptions& options);

}  // namespace pipespec::certify
