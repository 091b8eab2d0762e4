// Tries one property's inputs on a subject, and shrinks the first input that breaks each rule.
#pragma once

#include <atomic>

#include "certify/subject_child.h"
#include "subject/properties.h"

namespace pipespec::certify {

struct SearchOptions {
  std::uint64_t seed = 0;
  ChildLimits limits;
  // Shared by the searches of one run. A subject that has used up the whole patience once gets less of it afterwards.
  std::shared_ptr<std::atomic<bool>> has_hung = std::make_shared<std::atomic<bool>>(false);
};

// What tells a finding's cause from another's.
struct Symptom {
  subject::Part part;
  subject::Property::Role role;
  bool killed = false;                  // for its time or its memory
  bool needs_earlier_calls = false;     // or chance
  std::vector<std::string> triggers{};  // where it crashed, and what is special about the smallest input
};

struct SearchResult {
  std::size_t judged = 0;                // how many inputs were within the subject's limits
  std::size_t left_to_others = 0;        // how many failed in a way that is another property's to report
  std::vector<rules::Finding> findings;  // each message ends with its input
  std::vector<Symptom> symptoms;         // one for each
};

// The subject is called only in child processes.
SearchResult search(const subject::Subject& subject, const subject::Property& property, const SearchOptions& options);

}  // namespace pipespec::certify
