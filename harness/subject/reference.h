// Our own codec and ring buffer, behind the C interface.
#pragma once

#include "subject/pipespec_subject.h"

namespace pipespec::subject {

const pipespec_subject& reference_subject();

}  // namespace pipespec::subject
