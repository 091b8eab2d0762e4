// Which of a fuzzer's packets a subject can be held to.
#pragma once

#include "subject/subject.h"

namespace pipespec::fuzz {

// Nothing in a packet of messages says how long its thread ids are, so this leaves in `input` a size that suits it.
std::expected<wire::Packet, std::string_view> legal_value_of(subject::Input& input);

// Whether it has names or types twice, or a device or set 0. No rule forbids those, but a sound subject may refuse
// them.
bool is_doubtful(const wire::Packet& value);

}  // namespace pipespec::fuzz
