// The reference subject with one defect planted in it, to show that the properties and the fuzzers find each.
#pragma once

#include <span>

#include "rules/catalogue.h"
#include "subject/pipespec_subject.h"

namespace pipespec::planted {

struct Defect {
  std::string_view name;
  std::string_view property;  // the id of one that catches it
  rules::RuleId rule;         // which it then reports
  void (*plant)(pipespec_subject& subject);
};

std::span<const Defect> defects();

// A sound subject that looks like a defect, and must pass.
struct Twin {
  std::string_view name;
  std::string_view cases;  // a glob of those that could mistake it
  void (*plant)(pipespec_subject& subject);
};

std::span<const Twin> twins();

// Null if there is no such defect or twin. The table stays valid.
const pipespec_subject* subject_with(std::string_view name);

}  // namespace pipespec::planted
