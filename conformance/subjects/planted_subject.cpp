// The planted defect or sound twin that PIPESPEC_DEFECT names, as a subject.
#include <fmt/format.h>

#include <cstdlib>

#include "planted.h"

const pipespec_subject* pipespec_get_subject() {
  const char* name = std::getenv("PIPESPEC_DEFECT");
  const pipespec_subject* subject = pipespec::planted::subject_with(name != nullptr ? name : "");
  if (subject == nullptr) {
    fmt::print(stderr, "Set PIPESPEC_DEFECT to one of these, given with a case and the rule that it breaks there:\n");
    for (const auto& defect : pipespec::planted::defects())
      fmt::print(stderr, "  {} {} {}\n", defect.name, defect.property, defect.rule->id);
    fmt::print(stderr, "Or to one of these sound twins, given with the cases that could mistake it:\n");
    for (const auto& twin : pipespec::planted::twins()) fmt::print(stderr, "  {} {} sound\n", twin.name, twin.cases);
  }
  return subject;
}
