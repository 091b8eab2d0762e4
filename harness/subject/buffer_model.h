// What must hold of a subject's buffer: it matches a simple model over any sequence of operations.
#pragma once

#include "generate/buffer_plan.h"
#include "subject/outcome.h"
#include "subject/subject.h"

namespace pipespec::subject {

// The model allows a ring or a pool, small grants, reads of any size, refusals while anything is held, and either the
// order of reservations or that of commits.
Outcome check(const Subject& subject, const generate::BufferPlan& plan);

}  // namespace pipespec::subject
