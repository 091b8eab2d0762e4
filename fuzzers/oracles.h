// What several of the targets for pipespec's own code require.
#pragma once

#include "generate/choices.h"
#include "host/in_memory.h"
#include "mutant.h"
#include "packets.h"
#include "target.h"

namespace pipespec::fuzz {

// For a target whose input leaves no bytes to choose cuts with. Most mutations keep the size, and so the choices.
inline generate::Choices choices_beside(Bytes input) { return generate::Choices::from_seed(input.size()).unrecorded(); }

// Decodes each packet of the target's types. An error must point into the packet. A value must encode, in either order
// and in no less room than it needs, to bytes that decode to it again. Then `more` gets the value, or null.
void check_codec(Bytes input, void (*more)(const subject::Input& packet, const wire::Packet* value));

// For a packet that has one encoding: it decodes exactly if its length fits, and then encodes to the same bytes.
void require_canonical(const subject::Input& packet, const wire::Packet* value, bool length_fits);

// With a byte order mark, tabs, CRLF and no last newline. Empty if the text has a mark or a CR already.
std::optional<std::string> as_saved_on_windows(std::string_view text);
bool has_control_characters(std::string_view text);
void require_located(const base::TextError& error, std::string_view text);

// Lost packets are excused after a stall.
void require_no_findings(std::span<const rules::Finding> findings);

const std::vector<mutants::Mutant>& all_mutants();

// Runs the script in memory, until it would get slow, and returns the transcript. That must give the same findings as
// the run. Our client, which a null `mutant` stands for, must break no rule, and a legal variant must not fail.
std::string check_run(const script::Script& script, const mutants::Mutant* mutant, client::Settings settings = {});

}  // namespace pipespec::fuzz
