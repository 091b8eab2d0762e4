// The rules that only a codec or buffer under `certify --subject` can break. Its encoders answer to the protocol's too.
#pragma once

#include "rules/rule.h"

namespace pipespec::rules {

inline constexpr Rule subject_rules[] = {
    {"survival.subject-returns", Level::must, "A subject returns from every call, whatever the input.",
     "a crash or a hang takes the profiled program or the host with it"},
};

}  // namespace pipespec::rules
