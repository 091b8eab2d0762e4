// The cases for a host: the scripts in conformance/hosts, and those that are made from packets and recordings.
#pragma once

#include "certify/script_cases.h"

namespace pipespec::certify {

std::vector<NamedScript> host_suite();

// What a script that plays clients does to a host, the most particular thing last.
report::Circumstances circumstances_of(const NamedScript& named);

}  // namespace pipespec::certify
